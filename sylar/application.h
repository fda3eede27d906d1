#pragma once

#include "sylar/app/application.h"
#include "sylar/app/server_types.h"
