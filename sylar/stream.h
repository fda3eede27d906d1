#pragma once

#include "sylar/net/stream.h"
