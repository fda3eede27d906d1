#pragma once

#include "sylar/hook/control.h"
#include "sylar/hook/originals.h"
