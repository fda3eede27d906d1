#pragma once

#include "sylar/base/singleton.h"
