#pragma once

#include "sylar/hook/connect.h"
#include "sylar/hook/control.h"
