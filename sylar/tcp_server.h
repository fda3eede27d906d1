#pragma once

#include "sylar/io/iomanager.h"
#include "sylar/net/tcp_server.h"
