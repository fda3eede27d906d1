#!/usr/bin/env python3
"""Socket and TcpServer, with their default timeouts and counters, beside bare epoll loops."""

import tempfile

from harness import SECONDS, at_most, bin_path, cpu_per_request, echo_rows, row, run_load
from tests.support.certificates import make_certificate


def compare(what, protocol, mode, connections, size, *certificate):
    def load(server):
        cost = run_load([bin_path("net_load"), server.port, server.process.pid, protocol, mode,
                         connections, size, SECONDS])
        return {"cpu_ns_per_request": float(cost)}
    ours, floor = (cpu_per_request([bin_path(program), "{port}", mode, *certificate], load)
                   for program in ("net_server", "floor_net"))
    row(what, ours, "epoll floor", floor, at_most(1.15))


echo_rows("Socket", [bin_path("tcp_echo"), "{port}"])
echo_rows("no fiber when idle", [bin_path("net_server"), "{port}", "suspend"], judged=False)
compare("Streaming, 8 x 64 KiB", "tcp", "stream", 8, 65536)
compare("Connect, request, close", "tcp", "once", 50, 64)
compare("UDP echo, 50 x 64 B", "udp", "stream", 50, 64)
with tempfile.TemporaryDirectory() as directory:
    pem = make_certificate(directory, "server")
    compare("TLS echo, 100 x 64 B", "tls", "stream", 100, 64, pem)
    compare("TLS streaming, 8 x 64 KiB", "tls", "stream", 8, 65536, pem)
    compare("TLS connect, request, close", "tls", "once", 10, 64, pem)
