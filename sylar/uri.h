#pragma once

#include "sylar/net/uri.h"
