#pragma once

#include "sylar/app/daemon.h"
