// Every task is a fiber, on as many threads as WORKERS says.
#include <cstdlib>

#include "sylar/iomanager.h"
#include "tests/conformance/tasks.h"

namespace sylar::conformance {

void runtime::Spawn(Fn fn) { IOManager::GetThis()->schedule(std::move(fn)); }

bool runtime::IsBoundByFdSetSize() { return IOManager::GetThis()->pollerName() == "select"; }

void runtime::Run(Fn fn) {
    const char* workers = std::getenv("WORKERS");
    IOManager manager(workers ? std::stoul(workers) : 1, false, "conformance");
    manager.schedule(std::move(fn));
}  // The destructor waits for all work.

}  // namespace sylar::conformance
