#pragma once

#include "sylar/thread/thread.h"
