#pragma once

#include "sylar/app/env.h"
