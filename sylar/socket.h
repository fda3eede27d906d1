#pragma once

#include "sylar/net/dial.h"
#include "sylar/net/read_ahead.h"
#include "sylar/net/socket.h"
#include "sylar/net/ssl_socket.h"
