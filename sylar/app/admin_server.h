// Internal. The admin listener's pages.
#pragma once

#include <functional>

#include "sylar/app/service_status.h"

namespace sylar::detail {

/// Makes the server, not yet bound. Give it `workers` of its own, and it answers while others hang.
HostedServer MakeAdminServer(IOManager& workers, const std::string& address,
                             const std::function<ServiceStatus()>& status);

}  // namespace sylar::detail
