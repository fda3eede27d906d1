#!/usr/bin/env python3
"""The 99th percentile of echo latency at a fixed rate, beside the epoll floor's at the same rate."""

from statistics import median

from harness import PAIRS, bin_path, echo_load, pinned_server, row

CONNECTIONS, SIZE = 100, 64


def figure(program, name, rate=0):
    def measure():
        with pinned_server([bin_path(program), "{port}"]) as server:
            return echo_load(CONNECTIONS, SIZE, rate)(server)[name]
    return measure


capacity = median(figure("floor_epoll", "requests_per_s")() for _ in range(PAIRS))
for percent in (50, 90):
    rate = round(capacity * percent / 100)
    for name, program in (("hooked libc", "echo_server"), ("Socket", "tcp_echo")):
        row(f"p99, {name}, {percent}% ({rate:,}/s)", figure(program, "p99_us", rate),
            "epoll floor", figure("floor_epoll", "p99_us", rate), unit="us", pairs=3 * PAIRS)
