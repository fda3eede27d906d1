#pragma once

#include "sylar/net/send_queue.h"
