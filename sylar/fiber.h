#pragma once

#include "sylar/fiber/fiber.h"
