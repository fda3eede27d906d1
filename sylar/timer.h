#pragma once

#include "sylar/timer/timer.h"
