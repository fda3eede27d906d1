// Robust mutexes, after their owner has died.
#include <pthread.h>
#include <unistd.h>

#include <thread>

#include "tests/conformance/harness.h"

namespace sylar::conformance {
namespace {

struct AbandonedMutex {
    explicit AbandonedMutex(int type) {
        pthread_mutexattr_t attributes;
        pthread_mutexattr_init(&attributes);
        pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
        pthread_mutexattr_settype(&attributes, type);
        pthread_mutex_init(&mutex, &attributes);
        std::thread([this] { pthread_mutex_lock(&mutex); }).join();
    }

    pthread_mutex_t mutex;
};

}  // namespace

CASE(robust_mutex_beyond_repair_says_so_every_time) {
    AbandonedMutex abandoned(PTHREAD_MUTEX_NORMAL);
    CHECK(pthread_mutex_lock(&abandoned.mutex) == EOWNERDEAD);
    CHECK(pthread_mutex_unlock(&abandoned.mutex) == 0);
    for (int i = 0; i < 3; ++i) CHECK(pthread_mutex_lock(&abandoned.mutex) == ENOTRECOVERABLE);
}

CASE(robust_mutex_belongs_to_whoever_repairs_it) {
    for (const int type : {PTHREAD_MUTEX_RECURSIVE, PTHREAD_MUTEX_ERRORCHECK}) {
        AbandonedMutex abandoned(type);
        CHECK(pthread_mutex_lock(&abandoned.mutex) == EOWNERDEAD);
        bool repaired = false;
        const Task other([&] {
            CHECK(pthread_mutex_lock(&abandoned.mutex) == 0 && repaired);
            CHECK(pthread_mutex_unlock(&abandoned.mutex) == 0);
        });
        usleep(20'000);
        repaired = pthread_mutex_consistent(&abandoned.mutex) == 0;
        CHECK(pthread_mutex_unlock(&abandoned.mutex) == 0);
    }
}

}  // namespace sylar::conformance
