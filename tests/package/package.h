#pragma once

/// In a shared library that knows nothing of fibers. Each makes one blocking libc call.
bool AwaitByte(int fd);
bool SendByte(int fd);

/// Runs a reader and then a writer on one worker. Hangs unless the hooks park the reader.
extern "C" int RunFibers();
