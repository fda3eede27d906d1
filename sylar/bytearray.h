#pragma once

#include "sylar/net/bytearray.h"
