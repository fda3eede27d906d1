#pragma once

#include "sylar/scheduler/offload.h"
#include "sylar/sync/cancellation.h"
#include "sylar/sync/channel.h"
#include "sylar/sync/fiber_condition_variable.h"
#include "sylar/sync/fiber_local.h"
#include "sylar/sync/fiber_mutex.h"
#include "sylar/sync/fiber_semaphore.h"
#include "sylar/sync/fiber_shared_mutex.h"
#include "sylar/sync/select.h"
#include "sylar/sync/spawn.h"
#include "sylar/sync/task_group.h"
#include "sylar/sync/wait_group.h"
