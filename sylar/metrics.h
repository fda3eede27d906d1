#pragma once

#include "sylar/app/metrics.h"
