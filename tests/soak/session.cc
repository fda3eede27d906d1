#include "tests/soak/session.h"

#include "sylar/sync.h"
#include "tests/soak/verdict.h"

namespace soak {

void Expect(bool succeeded, const char* step) {
    if (succeeded) return;
    const int cause = errno;
    throw Broken(step + (": " + std::generic_category().message(cause)));
}

void Session::run() {
    const sylar::DeadlineScope scope(manner == Manner::hurried ? sylar::Deadline(dice.upTo(30ms))
                                                               : sylar::Deadline::Never());
    constexpr void (*kRunners[])(Session&) = {RunEcho, RunLibcEcho, RunHttp, RunWebSocket};
    kRunners[static_cast<int>(protocol)](*this);
}

void Session::inBothDirections(const std::function<void(Dice&)>& write,
                               const std::function<void()>& read) {
    Dice writersDice = dice.fork();
    sylar::TaskGroup directions;
    directions.spawn([&] { write(writersDice); });
    directions.spawn(read);
    if (!directions.wait()) throw Broken("interrupted");
}

void Session::check(std::string_view received, std::string_view expected) {
    if (received != expected) {
        const auto at = std::ranges::mismatch(received, expected).in1 - received.begin();
        Fail(name + ": got " + std::to_string(received.size()) + " bytes for " +
             std::to_string(expected.size()) + ", wrong from byte " + std::to_string(at));
    }
    bytesChecked += received.size();
}

void Session::stall() {
    if (manner == Manner::stall) sylar::SleepFor(dice.upTo(250ms));
}

void Session::misbehave(sylar::Socket& socket) {
    stall();
    if (manner != Manner::reset) return;
    socket.setOption(SOL_SOCKET, SO_LINGER, linger{1, 0});
    socket.Socket::close();
    throw Broken("reset on purpose");
}

}  // namespace soak
