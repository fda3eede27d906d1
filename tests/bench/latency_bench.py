#!/usr/bin/env python3
"""Echo latency at a fixed rate, beside the epoll floor's.

One pause of a virtual machine decides a run's 99th percentile, so each figure is the median of its
own runs, and the servers take turns.
"""

from collections import defaultdict
from statistics import median

from harness import PAIRS, bin_path, echo_load, pinned_server, row

CONNECTIONS, SIZE = 100, 64
PERCENTS = (50, 90)
OURS = {"hooked libc": "echo_server", "Socket": "tcp_echo"}

runs = defaultdict(list)
for _ in range(3 * PAIRS - 2):
    for program in ("floor_epoll", *OURS.values()):
        with pinned_server([bin_path(program), "{port}"]) as server:
            # A machine's speed drifts, so the capacity is found just before it is used.
            capacity = echo_load(CONNECTIONS, SIZE)(server)["requests_per_s"]
            for percent in reversed(PERCENTS):
                load = echo_load(CONNECTIONS, SIZE, capacity * percent / 100)
                runs[program, percent].append(load(server))

for percent in PERCENTS:
    for figure in ("p50", "p99"):
        def typical(program):
            return lambda: median(run[f"{figure}_us"] for run in runs[program, percent])
        for name, program in OURS.items():
            row(f"Echo {figure}, {name}, {percent}% of capacity", typical(program),
                "epoll floor", typical("floor_epoll"), unit="us", pairs=1)
