#pragma once

#include "sylar/app/module.h"
