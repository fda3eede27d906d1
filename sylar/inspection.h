#pragma once

#include "sylar/scheduler/inspection.h"
