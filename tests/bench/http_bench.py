#!/usr/bin/env python3
"""The HTTP server and client, through the ordinary interfaces, beside nginx, wrk and the floor."""

import re
import resource
import socket
import tempfile
from pathlib import Path

from harness import (SECONDS, at_most, bin_path, counted_load, cpu_per_request, echo_load,
                     faster, pinned_server, row, run_load, run_wrk, wrk_load)
from tests.support.nginx import make_certificate, nginx_command

HELLO = 'location = / { return 200 "hello"; }'
BROWSER_HEADERS = (
    "User-Agent: Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) "
    "Chrome/120.0.0.0 Safari/537.36",
    "Accept: text/html,application/xhtml+xml,application/xml;q=0.9,image/avif,image/webp,*/*;q=0.8",
    "Accept-Encoding: gzip, deflate, br", "Accept-Language: en-GB,en;q=0.9,de;q=0.8",
    "Cache-Control: max-age=0", "Connection: keep-alive", "Referer: https://example.org/a/page?x=1",
    "Sec-Fetch-Dest: document", "Sec-Fetch-Mode: navigate", "Sec-Fetch-Site: same-origin",
    "Upgrade-Insecure-Requests: 1", f"Cookie: session={'a1' * 32}; theme=dark; seen={'b2' * 64}")

scratch = tempfile.TemporaryDirectory()
folder = Path(scratch.name)
hello = [bin_path("http_hello"), "{port}", folder]
subject = [bin_path("http_subject"), "serve", "{port}"]


def nginx(site, certificate=None):
    def start():
        command, port = nginx_command(folder, site, certificate)
        return pinned_server(command, port=port)
    return start


def against_nginx(what, ours, theirs, load, target=faster()):
    row(f"HTTP, {what}", cpu_per_request(ours, load), "nginx", cpu_per_request(theirs, load), target)


def wrk_script(name, text):
    (folder / name).write_text(text)
    return ["-s", folder / name]


def resident_bytes(server):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return 1024 * sum(map(int, re.findall(r"(?:RssAnon|VmPTE):\s+(\d+)", status)))


def bytes_per_idle_connection():
    def used_connection():
        client = socket.create_connection(server.address)
        client.sendall(b"GET / HTTP/1.1\r\nHost: a\r\n\r\n")
        assert client.recv(1000).endswith(b"hello")
        return client
    # The server keeps an eighth of its descriptors for other uses.
    count = min(15000, resource.getrlimit(resource.RLIMIT_NOFILE)[0] * 3 // 4)
    with pinned_server(hello) as server:
        used_connection().close()
        before = resident_bytes(server)
        clients = [used_connection() for _ in range(count)]
        grown = resident_bytes(server) - before
        for client in clients:
            client.close()
    return grown / count


def client_cpu(send_requests, start_server=nginx(HELLO)):
    """A measure: the CPU that a client program spends on a request."""
    def children_seconds():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    def measure():
        with start_server() as server:
            before = children_seconds()
            requests = send_requests(server)
            return (children_seconds() - before) * 1e9 / requests
    return measure


def our_client(mode, connections=100):
    return lambda server: int(
        run_load([bin_path("http_subject"), mode, server.port, connections, SECONDS]))


against_nginx("keep-alive", hello, nginx(HELLO), wrk_load(), faster(1.1, aim=1.35))
floor_reply = ("HTTP/1.1 200 OK\r\nServer: sylar\r\nDate: Sun, 06 Nov 1994 08:49:37 GMT\r\n"
               "Content-Type: text/plain; charset=utf-8\r\nContent-Length: 5\r\n\r\nhello")
against_nginx("keep-alive, the epoll floor's", [bin_path("floor_epoll"), "{port}", floor_reply],
              nginx(HELLO), wrk_load())
pipelined = wrk_script("pipelined.lua", """
    function init() batch = string.rep(wrk.format(), 16) end
    function request() return batch end""")
against_nginx("16 pipelined", hello, nginx(HELLO), wrk_load(options=pipelined), faster(4, aim=8))
row("HTTP, memory per idle connection", bytes_per_idle_connection, target=at_most(1024), unit="B",
    pairs=1)

against_nginx("browser-sized headers", hello, nginx(HELLO),
              wrk_load(options=[word for field in BROWSER_HEADERS for word in ("-H", field)]))
against_nginx("a connection for each request", hello, nginx(HELLO),
              wrk_load(options=["-H", "Connection: close"]))
certificate = make_certificate(folder)
against_nginx("keep-alive over TLS", subject + list(certificate), nginx(HELLO, certificate),
              wrk_load(connections=20, scheme="https", least_seconds=1))
against_nginx("1,000 routes", subject,
              nginx("\n".join(f'location /api/r{i}/ {{ return 200 "hello"; }}' for i in range(1000))),
              wrk_load("/api/r777/42"))

(folder / "small").write_bytes(b"x" * 4096)
(folder / "large").write_bytes(b"x" * 2**20)
files = nginx(f"location /files/ {{ alias {folder}/; }}")
against_nginx("4 KiB file", hello, files, wrk_load("/files/small"))
against_nginx("1 MiB file", hello, files, wrk_load("/files/large", connections=10))
against_nginx("1 MiB reply from memory", subject,
              nginx(f"location / {{ root {folder}; sendfile off; output_buffers 1 1m; }}"),
              wrk_load("/large", connections=10))
# nginx drops this body as it reads it, where a servlet is given all of it.
upload = wrk_script("upload.lua", 'wrk.method = "POST"; wrk.body = string.rep("x", 2^20)')
against_nginx("1 MiB request", subject, nginx(HELLO), wrk_load(connections=10, options=upload))

row("HTTP client, pool of 100", client_cpu(our_client("get")), "wrk", client_cpu(run_wrk))
row("WebSocket echo, 100 x 64 B", cpu_per_request(subject, counted_load(our_client("echo"))),
    "epoll floor", cpu_per_request([bin_path("floor_epoll"), "{port}"], echo_load(100, 64)))


def server_cost(mode):
    return cpu_per_request(subject, counted_load(our_client(mode, 4)))


def client_cost(mode):
    return client_cpu(our_client(mode, 4), lambda: pinned_server(subject))


for kind in ("binary", "ascii", "greek"):
    row(f"WebSocket echo, 1 MiB {kind}", server_cost(kind), "HTTP body", server_cost("post"))
row("WebSocket client, 1 MiB binary", client_cost("binary"), "HTTP body", client_cost("post"))
