#pragma once

#include "sylar/base/backtrace.h"
#include "sylar/base/executable.h"
#include "sylar/base/identity.h"
#include "sylar/base/text.h"
#include "sylar/base/wall_clock.h"
