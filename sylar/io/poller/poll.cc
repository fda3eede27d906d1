#include "sylar/io/poller/list_poller.h"

namespace sylar::detail {
namespace {

class PollPoller final : public ListPoller {
public:
    std::string_view name() const noexcept override { return "poll"; }

    std::span<const PollEvent> wait(Deadline deadline) noexcept override {
        PollList(interests(), deadline);
        return report(interests());
    }
};

}  // namespace

std::unique_ptr<Poller> CreatePollPoller() { return std::make_unique<PollPoller>(); }

}  // namespace sylar::detail
