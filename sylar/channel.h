#pragma once

#include "sylar/sync/channel.h"
#include "sylar/sync/select.h"
