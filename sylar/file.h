#pragma once

#include "sylar/io/file.h"
