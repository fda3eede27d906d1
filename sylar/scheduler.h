#pragma once

#include "sylar/scheduler/scheduler.h"
