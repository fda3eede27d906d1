#pragma once

/// In a shared library that knows nothing of fibers. Each makes one blocking libc call.
bool AwaitByte(int fd);
bool SendByte(int fd);

/// Runs a reader, a rival for its mutex and a writer on one worker, and checks errno across a
/// wait. Hangs unless the hooks work.
extern "C" int RunFibers();

/// Starts and stops an IOManager, which complains if the hooks are hidden.
extern "C" int StartAndStop();
