#!/usr/bin/env python3
"""The back ends side by side, and what each feature of io_uring gains.

`pollers_bench.py Compare` runs only the comparison; with POLLERS_PLOT=FILE it draws that too.
"""

import math
import os
import shutil
import statistics
import subprocess
import sys

from harness import (LOAD_CORE, PAIRS, SECONDS, bin_path, cpu_per_request, echo_load, echo_rows,
                     on_core, pinned_server, row, run_load)

POLLERS = ("epoll", "io_uring", "poll", "select")
FIGURES = ("Server CPU per request, µs", "99th percentile latency, ms", "System calls per request")
FD_SETSIZE = 1024
SIZE = 64
# A run that only checks that this works has no time to open thousands of connections.
CONNECTIONS = (10, 1000, 10000) if SECONDS >= 0.1 else (10,)


def ours(mode="plain"):
    return [bin_path("ring_server"), "{port}", mode]


def bare(*features):
    return [bin_path("uring_features"), "{port}", *features]


def on(poller):
    return {"env": {"SYLAR_POLLER": poller}}


def calls_per_request(server, connections):
    """From the kernel's tracepoints, in the load's busiest interval. NaN without perf and root."""
    if not shutil.which("perf"):
        return math.nan
    load = on_core(LOAD_CORE, [bin_path("echo_load"), server.port, server.process.pid, connections,
                               SIZE, SECONDS])
    perf = subprocess.run(
        ["perf", "stat", "-x,", "-I100", "-e", "sock:sock_send_length,raw_syscalls:sys_enter",
         "-p", str(server.process.pid), "--", *load], capture_output=True, text=True, check=False)
    fields = [line.split(",") for line in perf.stderr.splitlines()]
    counts = [int(line[1]) if line[1].isdigit() else 0 for line in fields if len(line) > 3]
    replies, calls = max(zip(counts[::2], counts[1::2]), default=(0, 0))
    return calls / replies if replies else math.nan


def measure(poller, connections):
    """The three FIGURES."""
    runs = []
    for _ in range(PAIRS):
        with pinned_server(ours(), **on(poller)) as server:
            runs.append(echo_load(connections, SIZE)(server))
    with pinned_server(ours(), **on(poller)) as server:
        calls = calls_per_request(server, connections)
    cpu, p99 = (statistics.median(run[key] for run in runs) / 1000
                for key in ("cpu_ns_per_request", "p99_us"))
    return cpu, p99, calls


def plot(results, path):
    from matplotlib import pyplot, rcParams

    rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "sylar"})
    figure, panels = pyplot.subplots(1, len(FIGURES), figsize=(12, 3.6), layout="constrained")
    for index, (panel, title) in enumerate(zip(panels, FIGURES)):
        for slot, poller in enumerate(POLLERS):
            bars = {place + (slot - 1.5) * 0.22: results[poller, count][index]
                    for place, count in enumerate(CONNECTIONS) if (poller, count) in results}
            drawn = panel.bar(list(bars), list(bars.values()), 0.22, label=poller)
            panel.bar_label(drawn, labels=[f"{value:.2f}" if value < 3 else f"{value:.3g}"
                                            for value in bars.values()], fontsize=7)
        panel.set(title=title, xlabel="Busy connections", yscale="log" if index == 1 else "linear")
        panel.set_xticks(range(len(CONNECTIONS)), [f"{count:,}" for count in CONNECTIONS])
        panel.minorticks_off()
        panel.spines[["top", "right"]].set_visible(False)
    panels[1].legend(frameon=False)
    figure.savefig(path, metadata={"Date": None, "Creator": None})


def compare_back_ends():
    results = {}
    for connections in CONNECTIONS:
        for poller in POLLERS:
            what = f"Compare, {poller}, {connections} x {SIZE} B"
            too_many = poller == "select" and connections >= FD_SETSIZE
            if too_many or (len(sys.argv) > 1 and sys.argv[1] not in what):
                continue
            cpu, p99, calls = results[poller, connections] = measure(poller, connections)
            print(f"{what:<48} {cpu * 1000:>10.1f} ns  p99 {p99:8.2f} ms {calls:6.2f} system calls",
                  flush=True)
    if path := os.environ.get("POLLERS_PLOT"):
        plot(results, path)


def one_request_each(server):
    cost = run_load([bin_path("net_load"), server.port, server.process.pid, "tcp", "once", 50, SIZE,
                     SECONDS])
    return {"cpu_ns_per_request": float(cost)}


def feature(what, with_it, without, load):
    row(f"Feature, {what}", cpu_per_request(with_it, load, **on("io_uring")), "without",
        cpu_per_request(without, load, **on("io_uring")))


echo_rows("Socket on io_uring", [bin_path("tcp_echo"), "{port}"], **on("io_uring"))
compare_back_ends()
small = echo_load(100, SIZE)
feature("multishot receive (ReadAhead)", ours("ahead"), ours(), small)
feature("zero copy, 8 x 48 KiB", ours("zero_copy"), ours(), echo_load(8, 48 << 10))
for name in ("ring_send", "fixed_files", "linked_timeout", "multishot_poll"):
    feature(f"no fibers, {name}", bare(name), bare(), small)
feature("no fibers, poll_first", bare("ring_send", "poll_first"), bare("ring_send"), small)
for name in ("multishot_accept", "fixed_files"):
    feature(f"no fibers, reconnecting, {name}", bare("once", name), bare("once"), one_request_each)
