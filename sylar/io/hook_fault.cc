#include "sylar/io/hook_fault.h"

#include "sylar/log/logger.h"

namespace sylar::detail {

std::atomic<const char*> g_hiddenHook{nullptr};

void ReportHookFault() {
    const char* hidden = g_hiddenHook;
    if (!hidden) return;
    SYLAR_LOG_ERROR(SystemLogger())
        << "the hooks are linked but off, because libc's " << hidden
        << " is found before theirs: blocking calls will block whole workers. Link the program "
           "itself with sylar::sylar or `pkg-config --libs sylar`, before any -lc and without "
           "hiding its symbols, or start it with LD_PRELOAD=libsylar.so";
}

}  // namespace sylar::detail
