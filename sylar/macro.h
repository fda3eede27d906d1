#pragma once

#include "sylar/base/assertion.h"
#include "sylar/base/compiler.h"
