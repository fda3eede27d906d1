#pragma once

#include "sylar/net/buffered_stream.h"
