#pragma once

#include "sylar/net/fd_watcher.h"
