#pragma once

#include "sylar/io/calls.h"
#include "sylar/io/iomanager.h"
