// Internal. For calls such as fcntl, whose last argument is an integer, a pointer or missing.
#pragma once

#include <cstdarg>

/// Declares `name` as the word that follows `last`. Like libc, it reads it whether passed or not.
#define SYLAR_READ_OPTIONAL_ARGUMENT(name, last)  \
    va_list name##List;                           \
    va_start(name##List, last);                   \
    void* const name = va_arg(name##List, void*); \
    va_end(name##List)
