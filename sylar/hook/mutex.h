// Internal. What a condition variable needs of its mutex.
#pragma once

#include <pthread.h>

namespace sylar::detail {

/// For a wait inside libc, which unlocks `mutex` unseen. False if the caller must not unlock it.
bool NoteMutexLeftToLibc(pthread_mutex_t* mutex) noexcept;

}  // namespace sylar::detail
