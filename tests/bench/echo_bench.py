#!/usr/bin/env python3
"""The echo sample, written with plain libc calls, beside servers that have no fibers."""

from harness import bin_path, echo_rows

echo_rows("hooked libc", [bin_path("echo_server"), "{port}"])
echo_rows("io_uring floor", [bin_path("floor_uring"), "{port}"], judged=False)
