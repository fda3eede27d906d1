// Internal. Spreads state that every request touches over cache lines, one for each thread while
// there are enough, so that the cost of a request does not grow with the number of workers.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>

namespace sylar::http::detail {

inline constexpr size_t kThreadShards = 32;

inline size_t ThisThreadShard() noexcept {
    static std::atomic<size_t> threads{0};
    thread_local const size_t shard = threads++ % kThreadShards;
    return shard;
}

/// Threads may share a shard, so T must still be safe for that.
template <class T>
class ThreadShards {
public:
    T& local() noexcept { return m_shards[ThisThreadShard()]; }

    auto begin() noexcept { return m_shards.begin(); }
    auto end() noexcept { return m_shards.end(); }

private:
    struct alignas(64) Shard : T {};

    std::array<Shard, kThreadShards> m_shards;
};

}  // namespace sylar::http::detail
