"""The HTTP server against curl and wrk, the client against nginx, and the samples as they are."""

import os
import random
import re
import socket
import subprocess
import tempfile
import unittest
from pathlib import Path

from tests.support.nginx import make_certificate, nginx_command
from tests.support.servers import HOST, Server, bin_path, wait_until

MIB = 2**20
scratch = tempfile.TemporaryDirectory()
folder = Path(scratch.name)
certificate = make_certificate(folder)
os.environ.update(SSL_CERT_FILE=certificate[0], CURL_CA_BUNDLE=certificate[0], no_proxy="*")
DATA = random.Random(1).randbytes(3 * MIB)
(folder / "data.bin").write_bytes(DATA)


def run(*command, **options):
    return subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, check=True, timeout=120,
                          **options).stdout


def curl(*arguments, **options):
    return run("curl", "-q", "--silent", "--show-error", *arguments, **options)


def status_of(*arguments):
    return int(curl("-o", os.devnull, "-w", "%{http_code}", *arguments))


def url_of(server, path="/", scheme="http"):
    return f"{scheme}://{HOST}:{server.port}{path}"


def peak_memory(pid):
    return 1024 * int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


def hello():
    return Server([bin_path("http_hello"), "{port}", folder])


def peers():
    """Yields a function from a path to its URL, for a plain server and then for one with TLS."""
    for scheme, files in (("http", ()), ("https", certificate)):
        with Server([bin_path("http_peer"), "serve", "{port}", *files]) as server:
            yield lambda path: url_of(server, path, scheme)


class AgainstCurl(unittest.TestCase):
    def test_bodies_in_every_framing(self):
        for url in peers():
            for options in ((), ("--http1.0", "--no-alpn"), ("-H", "Transfer-Encoding: chunked"),
                            ("-H", "Expect: 100-continue", "--expect100-timeout", "600")):
                self.assertTrue(curl(*options, "--data-binary", "@-", url("/echo"), input=DATA) == DATA)
            for options in ((), ("--http1.0", "--no-alpn")):
                self.assertTrue(curl(*options, url("/zeros?size=99999")) == bytes(99999))

    def test_one_connection_serves_several_requests(self):
        for url in peers():
            self.assertEqual(curl("-w", "%{num_connects}", *[url("/echo")] * 3), b"100")

    def test_forms_and_cookies(self):
        for url in peers():
            self.assertEqual(curl("--data-urlencode", "a=é &+", url("/form")), "é &+|".encode())
            self.assertEqual(curl("-F", f"f=@{folder}/data.bin", "-F", "a=x y", url("/form")), b"x y|")
            self.assertEqual(curl("-b", "", url("/form?a=1"), url("/form?a=2")), b"1|2|; once more")

    def test_limits(self):
        with hello() as server:
            self.assertEqual(status_of(url_of(server, "/" + "a" * 9000)), 414)
            self.assertEqual(status_of("-H", "Long: " + "a" * 40000, url_of(server)), 431)
            self.assertEqual(status_of("-H", f"Content-Length: {65 * MIB}", url_of(server)), 413)

    def test_files_are_resumed_revalidated_and_confined(self):
        with hello() as server:
            url = url_of(server, "/files/data.bin")
            (folder / "copy").write_bytes(DATA[:1000])
            curl("-C", "-", "-o", folder / "copy", url)
            self.assertTrue((folder / "copy").read_bytes() == DATA)
            tag = re.search(r"ETag: (.*)\r", curl("--head", url).decode())[1]
            self.assertEqual(status_of("-H", f"If-None-Match: {tag}", url), 304)
            self.assertEqual(status_of("--time-cond", folder / "copy", url), 304)
            outside = url_of(server, f"/files/%2e%2e/{folder.name}/data.bin")
            self.assertEqual(status_of("--path-as-is", outside), 404)

    def test_the_sample_greets_and_tells_the_time(self):
        with hello() as server:
            self.assertEqual(curl(url_of(server, "/greet/Ada%20L")), b"Hello, Ada L!\n")
            with subprocess.Popen(["curl", "-qsN", url_of(server, "/clock")],
                                  stdout=subprocess.PIPE) as clock:
                line = clock.stdout.readline()
                clock.kill()
            self.assertRegex(line, rb"^data: \d{4}-")


class AgainstWrk(unittest.TestCase):
    def test_no_request_fails(self):
        script = folder / "pipelined.lua"
        script.write_text("""function init() batch = string.rep(wrk.format("POST", nil, nil, "x"), 16) end
                             function request() return batch end""")
        for url in peers():
            loads = [subprocess.Popen(["wrk", "-t1", "-c20", "-d1s", "--timeout", "60s", *options,
                                       url("/echo")], stdout=subprocess.PIPE, text=True)
                     for options in ((), ("-s", script))]
            for load in loads:
                report = load.communicate()[0]
                self.assertRegex(report, r" [1-9]\d* requests in")
                self.assertNotRegex(report, "Socket errors|Non-2xx")


class AgainstNginx(unittest.TestCase):
    SITE = f"""root {folder};
               keepalive_requests 3;
               location /chunked/ {{ alias {folder}/; ssi on; ssi_types *; }}
               location /to-close/ {{ alias {folder}/; ssi on; ssi_types *; chunked_transfer_encoding off; }}
               location /put/ {{ dav_methods PUT; create_full_put_path on; client_max_body_size 2m; }}"""

    def sites(self):
        for scheme, files in (("http", None), ("https", certificate)):
            with Server(*nginx_command(folder, self.SITE, files)) as server:
                yield url_of(server, "", scheme)

    def test_replies_in_every_framing(self):
        for site in self.sites():
            for path, framing in (("", "Content-Length"), ("/chunked", "Transfer-Encoding: chunked"),
                                  ("/to-close", "Connection: close")):
                url = f"{site}{path}/data.bin"
                self.assertIn(framing.encode(), curl("-D-", "-o", os.devnull, url))
                self.assertTrue(run(bin_path("http_fetch"), url) == DATA)

    def test_a_pool_outlasts_connections_that_the_server_closes(self):
        for site in self.sites():
            lines = run(bin_path("http_fetch"), site, *["/data.bin", "/chunked/data.bin"] * 10)
            self.assertEqual(lines.count(f" 200 {len(DATA)} bytes\n".encode()), 20)

    def test_a_chunked_upload_is_stored_or_refused(self):
        for number, site in enumerate(self.sites()):
            upload = (bin_path("http_peer"), "upload", f"{site}/put/{number}")
            self.assertEqual(run(*upload, MIB + 1), b"201 ")
            self.assertTrue((folder / f"put/{number}").read_bytes() == bytes(MIB + 1))
            self.assertTrue(run(*upload, 50 * MIB).startswith(b"413 "))


class TwoGibibytes(unittest.TestCase):
    SIZE = 2**31 + 3
    MOST_MEMORY = 50 * MIB

    def run_in_little_memory(self, *command):
        """Returns the size and the end of what a client prints."""
        size, end = 0, b""
        with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, bufsize=0) as client:
            while piece := client.stdout.read(MIB):
                size, end = size + len(piece), (end + piece[-100:])[-100:]
            # Its peak starts from this interpreter's, at the fork, so it can only be too high.
            _, status, usage = os.wait4(client.pid, 0)
        self.assertEqual(status, 0)
        self.assertLess(usage.ru_maxrss * 1024, self.MOST_MEMORY)
        print(f"{Path(command[0]).name} {command[1]}: at most {usage.ru_maxrss // 1024} MiB")
        return size, end

    def check_memory(self, server):
        peak = peak_memory(server.process.pid)
        print(f"{Path(server.command[0]).name}: {peak // MIB} MiB")
        self.assertLess(peak, self.MOST_MEMORY)

    def test_with_a_declared_length(self):
        with open(folder / "huge", "wb") as sparse:
            sparse.seek(self.SIZE - 3)
            sparse.write(b"end")
        with hello() as server:
            self.assertEqual(curl("-T", folder / "huge", url_of(server, "/count")),
                             b"%d bytes\n" % self.SIZE)
            size, end = self.run_in_little_memory(bin_path("http_fetch"), url_of(server, "/files/huge"))
            self.assertEqual((size, end[-4:]), (self.SIZE, b"\0end"))
            self.check_memory(server)

    def test_in_chunks(self):
        with hello() as server:
            _, reply = self.run_in_little_memory(bin_path("http_peer"), "upload",
                                                 url_of(server, "/count"), self.SIZE)
            self.assertEqual(reply, b"200 %d bytes\n" % self.SIZE)
            self.check_memory(server)
        with Server([bin_path("http_peer"), "serve", "{port}"]) as server:
            size = curl("-o", os.devnull, "-w", "%{size_download}",
                        url_of(server, f"/zeros?size={self.SIZE}"))
            self.assertEqual(int(size), self.SIZE)
            self.check_memory(server)


class NotesSample(unittest.TestCase):
    def test_notes_are_kept_and_a_stalled_database_holds_up_nothing_else(self):
        redis = Server(["redis-server", "--bind", HOST, "--port", "{port}", "--save", ""], cwd=folder)
        with Server([bin_path("http_notes"), "{port}", redis.port]) as notes:
            url = url_of(notes, "/notes/a%20b")
            self.assertEqual(status_of(url), 503)
            with redis:
                self.assertEqual(status_of(url), 404)
                self.assertEqual(status_of("-T", folder / "data.bin", url), 204)
                self.assertTrue(curl(url) == DATA)
                run("redis-cli", "-h", HOST, "-p", redis.port, "client", "pause", 600000, "write")
                with socket.create_connection(notes.address) as writer:
                    writer.sendall(b"PUT /notes/x HTTP/1.0\r\n\r\n")
                    self.assertTrue(curl(url) == DATA)
                    self.assertEqual(writer.recv(12), b"HTTP/1.0 503")
            wait_until(lambda: '"PUT /notes/a%20b HTTP/1.1" 204' in notes.output(), "the access log")


if __name__ == "__main__":
    unittest.main()
