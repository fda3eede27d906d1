// HTTP messages: requests, responses, their methods, statuses and dates.
#pragma once

#include "sylar/http/date.h"
#include "sylar/http/request.h"
#include "sylar/http/response.h"
