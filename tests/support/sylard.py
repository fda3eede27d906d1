"""sylard on a configuration of its own, and wrk against it."""

import contextlib
import http.client
import os
import re
import signal
import subprocess
import tempfile
from pathlib import Path

from tests.support.servers import HOST, bin_path, free_port, wait_until


def get(port, target):
    """The status and the body."""
    with contextlib.closing(http.client.HTTPConnection(HOST, port, timeout=30)) as connection:
        connection.request("GET", target)
        response = connection.getresponse()
        return response.status, response.read().decode()


class Instance:
    """A directory with a static page, and ports for the server "web" and the admin pages."""

    def __init__(self, server_keys="", settings=""):
        self._directory = tempfile.TemporaryDirectory()
        self.path = Path(self._directory.name)
        self.port = free_port()
        self.admin_port = free_port()
        self.process = None
        (self.path / "conf" / "www").mkdir(parents=True)
        (self.path / "conf" / "www" / "index.html").write_text("front page")
        (self.path / "conf" / "all.yml").write_text(f"""
workers: {{io: {{thread_num: 2}}}}
servers: [{{id: web, address: "{HOST}:{self.port}", io_worker: io, static: {{/: www}}, {server_keys}}}]
admin.address: {HOST}:{self.admin_port}
logs: [{{name: root, level: info, appenders: [{{type: FileLogAppender, file: log}}]}}]
{settings}
""")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
        with contextlib.suppress(ProcessLookupError, FileNotFoundError):
            os.killpg(self.pid(), signal.SIGKILL)
        self._directory.cleanup()

    def launch(self, *options, program=None, wrapper=()):
        self.process = subprocess.Popen(
            [*wrapper, program or bin_path("sylard"), "-c", "conf", *options], cwd=self.path,
            stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, start_new_session=True)
        return self.process

    def start(self, *options, **keywords):
        starts = self.log().count("ready: process")
        self.launch(*options, **keywords)
        self.await_log("ready: process", starts + 1)

    def pid(self):
        return int((self.path / "sylar.pid").read_text())

    def serving_pid(self):
        return int(re.findall(r"ready: process (\d+)", self.log())[-1])

    def log(self):
        file = self.path / "log"
        return file.read_text() if file.exists() else ""

    def await_log(self, text, times=1):
        try:
            wait_until(lambda: self.log().count(text) >= times, f"{text!r} in the log")
        except TimeoutError as error:
            raise TimeoutError(f"{error}:\n{self.log()}") from None

    def metric(self, name):
        """The sum of the samples whose lines start with `name`."""
        lines = get(self.admin_port, "/metrics")[1].splitlines()
        return sum(float(line.rsplit(" ", 1)[1]) for line in lines if line.startswith(name))

    def await_requests(self, count=100):
        """Waits until the serving process has answered this many more."""
        answered = lambda: self.metric("sylar_http_requests_total")
        before = answered()
        wait_until(lambda: answered() >= before + count, "requests to arrive")


class Load:
    """wrk for the length of a `with` block. Then it has `requests`, and `errors` by kind."""

    def __init__(self, port, *options):
        self._command = ["wrk", "-t1", "-c8", "-d120s", "--timeout", "60s", *options,
                         f"http://{HOST}:{port}/"]

    def __enter__(self):
        self._process = subprocess.Popen(self._command, stdout=subprocess.PIPE, text=True)
        return self

    def __exit__(self, *_):
        self._process.send_signal(signal.SIGINT)
        report = self._process.communicate(timeout=30)[0]
        self.requests = int(re.search(r"(\d+) requests in", report)[1])
        counts = re.findall(r"(connect|read|write|timeout|responses):? (\d+)", report)
        self.errors = {kind: int(count) for kind, count in counts if count != "0"}
