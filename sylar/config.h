#pragma once

// Programs use yaml-cpp for `LoadFromYaml` and in their `LexicalCast` specialisations.
#include <yaml-cpp/yaml.h>

#include "sylar/config/config.h"
#include "sylar/config/log_config.h"
