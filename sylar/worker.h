#pragma once

#include "sylar/io/worker_manager.h"
#include "sylar/sync/worker_group.h"
