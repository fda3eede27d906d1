#pragma once

#include "sylar/net/socket_stream.h"
