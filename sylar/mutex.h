#pragma once

#include "sylar/base/thread_locks.h"
#include "sylar/sync/fiber_semaphore.h"
