"""The harness for benchmarks of servers; bench.h is the one for a single process.

Each NAME_bench.py here is run by `make bench`, or alone as `tests/bench/NAME_bench.py [TEXT]`,
which runs only the rows whose name holds TEXT. A row measures ours and a reference in turn and
prints the pair with the median ratio:

    load = echo_load(connections=100, size=64)
    row("Echo, 100 connections", cpu_per_request([bin_path("echo_server"), "{port}"], load),
        "epoll floor", cpu_per_request([bin_path("floor_epoll"), "{port}"], load),
        at_most(1.08, aim=1.00))

A measure is any function that returns a number. The server runs on one core and the load on
another. BENCH_PAIRS (5) sets the number of measurements a side, and BENCH_SECONDS (0.5) the length
of each. programs/NAME.cc, built with the library, and yardstick/NAME.cc, built without, become
bin_path("NAME").
"""

import math
import os
import re
import resource
import signal
import subprocess
import sys
import time
from collections import namedtuple
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))
from tests.support.servers import HOST, Server, bin_path, wait_until

PAIRS = int(os.environ.get("BENCH_PAIRS", 5))
SECONDS = float(os.environ.get("BENCH_SECONDS", 0.5))
SERVER_CORE, LOAD_CORE = min(os.sched_getaffinity(0)), max(os.sched_getaffinity(0))

_, _most_descriptors = resource.getrlimit(resource.RLIMIT_NOFILE)
resource.setrlimit(resource.RLIMIT_NOFILE, (_most_descriptors, _most_descriptors))

Target = namedtuple("Target", "higher_is_better required aim")


def faster(required=None, aim=None):
    """The reference's cost divided by ours, or our value in a row without one, is at least this."""
    return Target(True, required, aim)


def at_most(required=None, aim=None):
    """Our cost divided by the reference's, or our value in a row without one, is at most this."""
    return Target(False, required, aim)


def on_core(core, command):
    return ["taskset", "-c", str(core), *map(str, command)]


def pinned_server(command, **options):
    """A Server on the server's core."""
    return Server(on_core(SERVER_CORE, command), **options)


def run_load(command):
    """Runs a program on the load's core and returns its output."""
    return subprocess.run(on_core(LOAD_CORE, command), stdout=subprocess.PIPE, text=True,
                          check=True, timeout=SECONDS + 60).stdout


def cpu_ns(server):
    """The CPU time of all the server's threads. Child processes do not count."""
    return time.clock_gettime_ns(~server.process.pid << 3 | 2)  # As clock_getcpuclockid does.


def echo_load(connections, size, rate=0):
    """A load: takes a Server and gives its requests_per_s, cpu_ns_per_request, p50_us and p99_us.

    It makes `rate` requests a second, or else as many as the server takes.
    """
    def load(server):
        words = run_load([bin_path("echo_load"), server.port, server.process.pid, connections,
                          size, SECONDS, rate]).split()
        return dict(zip(words[::2], map(float, words[1::2])))
    return load


def counted_load(send_requests):
    """A load from a function that takes a Server, loads it and returns how many requests it made."""
    def load(server):
        cpu, start = cpu_ns(server), time.monotonic()
        requests = send_requests(server)
        return {"requests_per_s": requests / (time.monotonic() - start),
                "cpu_ns_per_request": (cpu_ns(server) - cpu) / requests}
    return load


def run_wrk(server, path="/", connections=100, options=(), scheme="http", least_seconds=0.25):
    """Runs wrk on the load's core and returns its count of requests. Any failed one is an error."""
    def catches_interrupt():
        caught = re.search(r"SigCgt:\s+(\w+)", Path(f"/proc/{wrk.pid}/status").read_text())[1]
        return int(caught, 16) >> (signal.SIGINT - 1) & 1 or wrk.poll() is not None
    # Its own limit is in whole seconds, so it is interrupted instead.
    command = ["wrk", "-t1", f"-c{connections}", f"-d{math.ceil(SECONDS) + 60}s", *options,
               f"{scheme}://{HOST}:{server.port}{path}"]
    with subprocess.Popen(on_core(LOAD_CORE, command), stdout=subprocess.PIPE, text=True) as wrk:
        wait_until(catches_interrupt, "wrk to start")
        time.sleep(max(SECONDS, least_seconds))
        wrk.send_signal(signal.SIGINT)
        report = wrk.stdout.read()
    if wrk.returncode or "Socket errors" in report or "Non-2xx" in report:
        raise RuntimeError(f"{server.command} failed requests:\n{report}")
    requests = int(re.search(r"(\d+) requests in", report)[1])
    if requests == 0 and least_seconds < 10:  # A busy machine was still connecting.
        return run_wrk(server, path, connections, options, scheme, 4 * least_seconds)
    return requests


def wrk_load(*arguments, **options):
    """A load from run_wrk."""
    return counted_load(lambda server: run_wrk(server, *arguments, **options))


def cpu_per_request(command, load, **options):
    """A measure: the nanoseconds of CPU that a fresh server spends on a request of `load`.

    `command` may be a function that takes no argument and returns a pinned_server, for a server
    that needs its port in a file.
    """
    def measure():
        with command() if callable(command) else pinned_server(command, **options) as server:
            return load(server)["cpu_ns_per_request"]
    return measure


def _verdict(target, value):
    if target.required is None:
        return ""

    def meets(bound):
        return bound is not None and (value >= bound if target.higher_is_better else value <= bound)
    aim = "" if target.aim is None else f", aim {target.aim}"
    word = "aim met" if meets(target.aim) else "met" if meets(target.required) else "MISSED"
    return f"required {target.required}{aim}: {word}"


def row(what, ours, reference_name=None, reference=None, target=at_most(), unit="ns", pairs=PAIRS):
    """Measures and prints one row of the table."""
    if len(sys.argv) > 1 and sys.argv[1] not in what:
        return

    def sample():
        value = ours()
        if reference is None:
            return value, value, None
        other = reference()
        return other / value if target.higher_is_better else value / other, value, other
    judged, value, other = sorted(sample() for _ in range(pairs))[pairs // 2]
    comparison = "" if reference is None else (
        f"{reference_name:>14} {other:>10.1f} {unit:<3} {judged:>6.2f}x "
        + ("faster" if target.higher_is_better else "cost"))
    print(f"{what:<48} {value:>10.1f} {unit:<3} {comparison:<44} {_verdict(target, judged)}",
          flush=True)


def echo_rows(name, command, judged=True, **options):
    """The two echo rows: a server's CPU per request as a multiple of the epoll floor's."""
    for connections, size, target in ((100, 64, at_most(1.08, aim=1.0)),
                                      (1000, 512, at_most(1.18, aim=1.08))):
        load = echo_load(connections, size)
        row(f"Echo, {name}, {connections} x {size} B", cpu_per_request(command, load, **options),
            "epoll floor", cpu_per_request([bin_path("floor_epoll"), "{port}"], load),
            target if judged else at_most())
