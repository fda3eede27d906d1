#pragma once

#include "sylar/net/address.h"
