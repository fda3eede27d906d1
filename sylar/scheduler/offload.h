// Runs blocking or CPU-heavy work on a pool of plain threads, while the caller parks.
//
//   Result<Image> small = Offload([image = std::move(image)] { return Shrink(image); }, 2s);
//   int status = OffloadBorrowing([&] { return fsync(fd); });
//
// Threads start on demand, up to `offload.max_threads`, and block all asynchronous signals. When
// all are busy, callers wait in line. A job is queued only for as long as its caller waits, so
// work cannot pile up behind callers that have gone.
#pragma once

#include <csignal>
#include <memory>

#include "sylar/base/parker.h"
#include "sylar/scheduler/outcome.h"

namespace sylar {
namespace detail {

class OffloadJob : public ListNode<> {
public:
    virtual ~OffloadJob() = default;

    /// Has the pool run this job, and waits for its end.
    void runToEnd();

    /// As `runToEnd`, but gives up as any wait does. If the job is running then, the pool takes it.
    static Result<> RunOrAbandon(std::unique_ptr<OffloadJob>& job, Deadline deadline);

private:
    friend class OffloadPool;

    enum class Stage : uint8_t { queued, running, abandoned, done };

    virtual void run() noexcept = 0;

    Waker m_caller;
    int m_errno = 0;
    Stage m_stage = Stage::queued;  // Guarded by the pool's lock.
};

/// `Callable` is a value, or a reference into the caller's stack.
template <class Callable>
class OffloadCall final : public OffloadJob {
public:
    template <class F>
    OffloadCall(std::in_place_t, F&& callable) : m_callable(std::forward<F>(callable)) {}

    Outcome<ValueOfCall<Callable>> outcome;

private:
    void run() noexcept override { outcome.capture(m_callable); }

    Callable m_callable;
};

/// Surrounds the making of a child process, which must not inherit the mask of a pool's thread: it
/// could not be stopped. Meanwhile such a thread has `mask`, or else that of the thread that made
/// the pool grow. On other threads, and inside another such scope, it does nothing.
class SignalMaskForChild {
public:
    explicit SignalMaskForChild(const sigset_t* mask = nullptr) noexcept;
    SignalMaskForChild(const SignalMaskForChild&) = delete;
    SignalMaskForChild& operator=(const SignalMaskForChild&) = delete;
    ~SignalMaskForChild();

private:
    const sigset_t* const m_startersMask;
    sigset_t m_poolsMask;
};

}  // namespace detail

/// Calls `callable` on the pool and returns its value, or rethrows its exception. errno travels
/// there and back. Any thread may call it; a job that calls it runs the inner job at once.
///
/// Fails promptly with `timed_out` or `cancelled`. A job that has not started is then dropped, and
/// one that has runs on alone: so `callable` **must own everything that it uses**.
/// Throws `std::system_error` if the pool has no thread and cannot start one.
template <class F>
[[nodiscard]] Result<detail::ValueOfCall<F>> Offload(F&& callable,
                                                     Deadline deadline = Deadline::Never()) {
    using Call = detail::OffloadCall<std::decay_t<F>>;
    std::unique_ptr<detail::OffloadJob> job =
        std::make_unique<Call>(std::in_place, std::forward<F>(callable));
    const Result<> waited = detail::OffloadJob::RunOrAbandon(job, deadline);
    if (!waited) return waited.error();
    return static_cast<Call&>(*job).outcome.takeAsResult();
}

/// As `Offload`, for a callable that refers to the caller's variables. It allocates nothing and
/// always waits to the end, whatever the cancellation or deadline scope.
template <class F>
detail::ValueOfCall<F> OffloadBorrowing(F&& callable) {
    detail::OffloadCall<F&> call(std::in_place, callable);
    call.runToEnd();
    return call.outcome.take();
}

struct OffloadLoad {
    size_t running = 0;  ///< Jobs on a thread, including those whose callers gave up.
    size_t queued = 0;   ///< Callers that wait for a thread.
};

/// How busy the pool is at this moment. Any thread may call it.
OffloadLoad GetOffloadLoad() noexcept;

}  // namespace sylar
