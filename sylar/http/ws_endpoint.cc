// The reader never waits for the write lock to answer a ping, because the writer may be parked
// until the peer's own writes drain, which takes our reading. It leaves the pong for the holder:
//
//   reader                      holder of the write lock
//   store the pong              send a stored pong; unlock
//   try the write lock          look for a stored pong; if there is one, try the lock again
//
// Each looks after it has published, so one of them sends it. Of several pings only the last is
// answered then, which RFC 6455 allows.
#include "sylar/http/ws_endpoint.h"

#include <atomic>
#include <cerrno>
#include <limits>
#include <mutex>
#include <stdexcept>

#include "sylar/http/utf8.h"
#include "sylar/http/ws_frames.h"
#include "sylar/net/socket.h"
#include "sylar/sync/cancellation.h"
#include "sylar/sync/fiber_mutex.h"
#include "sylar/sync/fiber_semaphore.h"

namespace sylar::http {
namespace {

std::string ClosePayload(WSCloseCode code, std::string_view reason) {
    if (code == WSCloseCode::no_status) return {};
    reason = reason.substr(0, detail::kLargestControlPayload - 2);
    while (!detail::IsUtf8(reason)) reason.remove_suffix(1);
    const auto number = static_cast<uint16_t>(code);
    return std::string{static_cast<char>(number >> 8), static_cast<char>(number)}.append(reason);
}

}  // namespace

// Its functions that return int return 0 or an errno.
class WSEndpoint::State {
public:
    State(std::unique_ptr<detail::Transport> ownTransport, detail::WSRole role,
          std::string_view received, const WSLimits& limits, std::string agreed)
        : transport(std::move(ownTransport)),
          protocol(std::move(agreed)),
          m_reader(*transport, role, limits.maxMessageSize, received),
          m_writer(*transport, role, limits.pace) {}

    int sendFrame(int opcode, std::string_view payload, bool fin) {
        if (const Result<> locked = m_writeLock.lock(Deadline::Never()); !locked) {
            return ToErrno(locked.error());
        }
        const int error = sendLocked(opcode, payload, fin);
        unlockWriter();
        return error;
    }

    int sendData(int opcode, std::string_view data, bool fin) {
        const uint64_t self = CallerIdentity();
        const uint64_t fragmenter = m_fragmenter.load();
        const bool continues = fragmenter == self || opcode == WSFrameHead::CONTINUE;
        if (continues && fragmenter == 0) return open ? EINVAL : EPIPE;
        if (!continues) {
            if (opcode == WSFrameHead::TEXT_FRAME && fin && !detail::IsUtf8(data)) return EILSEQ;
            if (const Result<> turn = m_messageTurn.wait(); !turn) return ToErrno(turn.error());
        }
        const int error = sendFrame(continues ? WSFrameHead::CONTINUE : opcode, data, fin);
        const bool leavesOpen = error ? continues : !fin;
        if (leavesOpen) {
            m_fragmenter = self;
        } else if (!continues || m_fragmenter.exchange(0) != 0) {
            m_messageTurn.notify();
        }
        return error;
    }

    WSFrameMessage::ptr receive(Deadline deadline, int& error) {
        if (const Result<> locked = m_readLock.lock(deadline); !locked) {
            error = ToErrno(locked.error());
            return nullptr;
        }
        const std::lock_guard unlock(m_readLock, std::adopt_lock);
        error = ENOTCONN;
        while (open) {
            using Kind = detail::WSEvent::Kind;
            detail::WSEvent event = m_reader.next(deadline);
            bytesReceived.store(m_reader.bytesReceived(), std::memory_order_relaxed);
            switch (event.kind) {
                case Kind::text:
                case Kind::binary:
                    return std::make_shared<WSFrameMessage>(
                        event.kind == Kind::text ? WSFrameHead::TEXT_FRAME : WSFrameHead::BIN_FRAME,
                        std::move(event.data));
                case Kind::ping:
                    answerPing(std::move(event.data));
                    break;
                case Kind::pong:
                    break;
                case Kind::interrupted:
                    error = event.error;
                    return nullptr;
                case Kind::close:
                case Kind::violation:
                    answerEnd(event);
                    [[fallthrough]];
                case Kind::lost:
                    finish(event.code, std::move(event.data));
            }
        }
        return nullptr;
    }

    void close(WSCloseCode code, std::string_view reason) {
        const Deadline deadline = detail::kLingerTime;
        const DeadlineScope scope(deadline);
        // EPIPE may mean that another fiber has sent Close, and then this waits with it.
        if (const int error = sendFrame(WSFrameHead::CLOSE, ClosePayload(code, reason), true);
            error == 0 || error == EPIPE) {
            int ignored = 0;
            while (receive(deadline, ignored)) {
            }
        }
        finish(WSCloseCode::abnormal, {});
    }

    std::pair<WSCloseCode, std::string> ending() {
        const Spinlock::Lock lock(m_lock);
        return m_ending;
    }

    const std::unique_ptr<detail::Transport> transport;
    const std::string protocol;
    std::atomic<bool> open{true};  // Cleared under m_lock.
    std::atomic<uint64_t> bytesReceived{0};

private:
    /// Never 0, and different for all fibers and threads.
    static uint64_t CallerIdentity() noexcept {
        const uint64_t fiber = GetFiberId();
        return fiber ? fiber : ~static_cast<uint64_t>(GetThreadId());
    }

    int sendLocked(int opcode, std::string_view payload, bool fin) {
        if (m_closeSent || !open) return EPIPE;
        m_closeSent = opcode == WSFrameHead::CLOSE;
        const int error = m_writer.send(opcode, payload, fin);
        if (error) transport->abort();  // The frame is cut short. This ends the reader too.
        return error;
    }

    void unlockWriter() {
        do {
            if (const std::optional<std::string> pong = takePong()) {
                sendLocked(WSFrameHead::PONG, *pong, true);
            }
            m_writeLock.unlock();
        } while (owesPong() && m_writeLock.try_lock());
    }

    void answerPing(std::string payload) {
        {
            const Spinlock::Lock lock(m_lock);
            m_pong = std::move(payload);
        }
        if (m_writeLock.try_lock()) unlockWriter();
    }

    std::optional<std::string> takePong() {
        const Spinlock::Lock lock(m_lock);
        return std::exchange(m_pong, std::nullopt);
    }

    bool owesPong() {
        const Spinlock::Lock lock(m_lock);
        return m_pong.has_value();
    }

    void answerEnd(const detail::WSEvent& event) {
        const DeadlineScope scope(detail::kLingerTime);
        const bool violation = event.kind == detail::WSEvent::Kind::violation;
        const int error = sendFrame(WSFrameHead::CLOSE,
                                    ClosePayload(event.code, violation ? event.data : ""), true);
        if (error != 0 && error != EPIPE) return;
        if (violation) {
            transport->linger();
        } else {
            transport->finishSending(Deadline::Never());
        }
    }

    /// The first call decides why the connection ended.
    void finish(WSCloseCode code, std::string reason) {
        {
            const Spinlock::Lock lock(m_lock);
            if (!open.exchange(false)) return;
            m_ending = {code, std::move(reason)};
        }
        transport->abort();
        // Whoever waits for a message that will never end must get a turn to fail.
        m_messageTurn.notify(std::numeric_limits<int32_t>::max());
    }

    FiberMutex m_readLock;
    detail::WSFrameReader m_reader;  // Guarded by m_readLock.

    FiberSemaphore m_messageTurn{1};        // Held from a message's first frame to its last.
    std::atomic<uint64_t> m_fragmenter{0};  // Who holds it between frames.

    FiberMutex m_writeLock;
    detail::WSFrameWriter m_writer;  // Guarded by m_writeLock.
    bool m_closeSent = false;        // Guarded by m_writeLock.

    Spinlock m_lock;  // Guards the rest.
    std::optional<std::string> m_pong;
    std::pair<WSCloseCode, std::string> m_ending{WSCloseCode::abnormal, {}};
};

WSEndpoint::WSEndpoint(std::unique_ptr<detail::Transport> transport, detail::WSRole role,
                       std::string_view received, const WSLimits& limits, std::string protocol)
    : m_state(std::make_unique<State>(std::move(transport), role, received, limits,
                                      std::move(protocol))) {}

WSEndpoint::~WSEndpoint() = default;

int32_t WSEndpoint::sendMessage(std::string_view data, int opcode, bool fin) {
    int error = EINVAL;
    if (opcode >= WSFrameHead::CONTINUE && opcode <= WSFrameHead::BIN_FRAME) {
        error = m_state->sendData(opcode, data, fin);
    } else if ((opcode == WSFrameHead::PING || opcode == WSFrameHead::PONG) && fin &&
               data.size() <= detail::kLargestControlPayload) {
        error = m_state->sendFrame(opcode, data, true);
    }
    if (error == 0) {
        return static_cast<int32_t>(
            std::clamp<size_t>(data.size(), 1, std::numeric_limits<int32_t>::max()));
    }
    errno = error;
    return -1;
}

WSFrameMessage::ptr WSEndpoint::recvMessage(Deadline deadline) {
    int error = 0;
    WSFrameMessage::ptr message = m_state->receive(deadline, error);
    if (!message) errno = error;
    return message;
}

void WSEndpoint::close(WSCloseCode code, std::string_view reason) {
    if (!IsSendable(code)) {
        throw std::invalid_argument(std::to_string(static_cast<int>(code)) +
                                    " is not a close code that can be sent");
    }
    if (isOpen()) m_state->close(code, reason);
}

bool WSEndpoint::isOpen() const noexcept { return m_state->open; }

WSCloseCode WSEndpoint::getCloseCode() const { return m_state->ending().first; }

std::string WSEndpoint::getCloseReason() const { return m_state->ending().second; }

const std::string& WSEndpoint::getProtocol() const noexcept { return m_state->protocol; }

std::shared_ptr<Socket> WSEndpoint::getSocket() const { return m_state->transport->socket(); }

std::string WSEndpoint::getRemoteAddressString() const {
    return getSocket()->getRemoteAddress()->toString();
}

uint64_t WSEndpoint::getBytesReceived() const noexcept {
    return m_state->bytesReceived.load(std::memory_order_relaxed);
}

}  // namespace sylar::http
