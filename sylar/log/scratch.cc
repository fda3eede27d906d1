#include "sylar/log/scratch.h"

#include <pthread.h>

#include "sylar/base/errno_guard.h"
#include "sylar/base/identity.h"

namespace sylar {
namespace detail {
namespace {

constexpr size_t kLargestKeptScratch = 64 * 1024;

// Trivially destructible, so that it still works in destructors that run as the thread ends.
struct ScratchPool {
    LogScratch* spare[4];
    size_t count;
    bool watchesExit;
};
SYLAR_THREAD_LOCAL ScratchPool t_scratchPool = {};

void EmptyPoolAtThreadExit() noexcept {
    const ThreadBlockingScope unhooked;
    static const pthread_key_t key = [] {
        pthread_key_t created{};
        pthread_key_create(&created, [](void*) {
            while (t_scratchPool.count > 0) delete t_scratchPool.spare[--t_scratchPool.count];
            t_scratchPool.watchesExit = false;
        });
        return created;
    }();
    pthread_setspecific(key, &t_scratchPool);
    t_scratchPool.watchesExit = true;
}

LogScratch& ScratchOf(LogStream& stream) { return static_cast<LogScratch&>(stream); }

template <class Number, class... Style>
void AppendStreamed(LogScratch& scratch, Number number, Style... style) {
    if (SYLAR_LIKELY(scratch.isPlain())) {
        AppendNumber(scratch.message, number, style...);
    } else {
        static_cast<std::ostream&>(scratch) << number;
    }
}

}  // namespace

LogScratch::LogScratch() : LogStream(this) {
    LogStream::imbue(std::locale::classic());
    m_imbued = false;
}

LogScratch::Lease LogScratch::Take() {
    ScratchPool& pool = t_scratchPool;
    if (SYLAR_LIKELY(pool.count > 0)) return Lease(pool.spare[--pool.count]);
    const ErrnoGuard keepErrno;
    return Lease(new LogScratch);
}

// Never inlined: a caller that has changed threads must not reuse the old pool's address.
[[gnu::noinline]] void LogScratch::Recycle::operator()(LogScratch* scratch) const noexcept {
    ScratchPool& pool = t_scratchPool;
    const size_t size = scratch->message.capacity() + scratch->line.capacity();
    if (pool.count == std::size(pool.spare) || size > kLargestKeptScratch || scratch->m_imbued ||
        !scratch->good()) {
        delete scratch;
        return;
    }
    if (SYLAR_UNLIKELY(!pool.watchesExit)) EmptyPoolAtThreadExit();
    scratch->flags(dec | skipws);
    scratch->width(0);
    scratch->precision(kPrecision);
    scratch->fill(' ');
    scratch->message.clear();
    scratch->line.clear();
    pool.spare[pool.count++] = scratch;
}

std::streambuf::int_type LogScratch::overflow(std::streambuf::int_type character) {
    if (character != EOF) message.push_back(static_cast<char>(character));
    return 0;
}

std::streamsize LogScratch::xsputn(const char* text, std::streamsize size) {
    Append(message, {text, static_cast<size_t>(size)});
    return size;
}

}  // namespace detail

void LogStream::append(std::string_view text) {
    if (SYLAR_LIKELY(width() == 0)) {
        detail::Append(detail::ScratchOf(*this).message, text);
    } else {
        static_cast<std::ostream&>(*this) << text;
    }
}

void LogStream::append(char character) { append(std::string_view(&character, 1)); }

void LogStream::append(long long number) {
    detail::AppendStreamed(detail::ScratchOf(*this), number);
}

void LogStream::append(unsigned long long number) {
    detail::AppendStreamed(detail::ScratchOf(*this), number);
}

void LogStream::append(double number) {
    detail::AppendStreamed(detail::ScratchOf(*this), number, std::chars_format::general,
                           static_cast<int>(precision()));
}

}  // namespace sylar
