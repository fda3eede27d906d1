"""Servers on loopback, for integration tests and benchmarks.

    with Server([bin_path("echo_server"), "{port}"]) as server:
        socket.create_connection(server.address)
"""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

SOURCE_DIR = Path(__file__).resolve().parents[2]
BIN_DIR = Path(os.environ.get("SYLAR_BIN_DIR", SOURCE_DIR / "build" / "bin"))
HOST = "127.0.0.1"


def bin_path(name):
    """The path of a program of this build."""
    return str(BIN_DIR / name)


def system_program(name):
    """The path of a server that may be in /usr/sbin, which only root's PATH has."""
    return shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin") or name


_ports_given = set()


def free_port():
    """Never the same twice, since the last one may not be bound yet."""
    while True:
        with socket.socket() as probe:
            probe.bind((HOST, 0))
            port = probe.getsockname()[1]
        if port not in _ports_given:
            _ports_given.add(port)
            return port


def accepts(port):
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def wait_until(condition, what, seconds=30):
    """Polls until `condition()` is true and returns that value; raises TimeoutError if never."""
    end = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > end:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(0.01)
    return value


class Server:
    """A program that accepts connections for the length of a `with` block.

    "{port}" in `command` stands for the port, which is a free one unless given. `env` is added to
    our own. At the end the program's whole process group is killed.
    """

    def __init__(self, command, port=None, env=None, cwd=None):
        self.port = port or free_port()
        self.address = (HOST, self.port)
        self.command = [str(word).replace("{port}", str(self.port)) for word in command]
        self._options = {"env": {**os.environ, **(env or {})}, "cwd": cwd}

    def __enter__(self):
        self._log = tempfile.NamedTemporaryFile("a")
        self.process = subprocess.Popen(
            self.command, stdin=subprocess.DEVNULL, stdout=self._log, stderr=self._log,
            start_new_session=True, **self._options)
        try:
            wait_until(self._ready, f"{self.command} to listen")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self._log.close()

    def output(self):
        """What it has written to both streams so far."""
        return Path(self._log.name).read_text(errors="replace")

    def _ready(self):
        if self.process.poll() is not None:
            raise RuntimeError(
                f"{self.command} ended with {self.process.returncode}:\n{self.output()}")
        return accepts(self.port)
