#pragma once

#include "sylar/log/appender.h"
#include "sylar/log/control.h"
#include "sylar/log/formatter.h"
#include "sylar/log/logger.h"
#include "sylar/log/manager.h"
