"""The system calls of the echo sample, as strace sees them."""

import collections
import os
import re
import socket
import tempfile
import time
import unittest
from pathlib import Path

from tests.support.servers import Server, bin_path, wait_until


class EchoSample(unittest.TestCase):
    def setUp(self):
        self.trace = Path(self.enterContext(tempfile.TemporaryDirectory())) / "trace"
        command = ["strace", "-f", "-o", self.trace, bin_path("echo_server"), "{port}"]
        server = self.enterContext(Server(command, env={"SYLAR_POLLER": "epoll"}))
        self.client = self.enterContext(socket.create_connection(server.address, timeout=30))
        self.exchange(b"first")

    def exchange(self, message):
        """Returns when the server has answered and has gone back to sleep."""
        self.client.sendall(message)
        self.assertEqual(self.client.recv(100), message)
        asleep = re.compile(re.escape(message.decode()) + r'".*epoll_p?wait2?\([^\n]*\Z', re.DOTALL)
        wait_until(lambda: asleep.search(self.trace.read_text()), "the server to sleep")

    def calls_during(self, action):
        start = os.path.getsize(self.trace)
        action()
        return collections.Counter(re.findall(r"^\d+ +(\w+)\(", self.trace.read_text()[start:], re.M))

    def test_a_request_is_one_read_one_write_and_its_share_of_a_wait(self):
        self.exchange(b"second")
        calls = self.calls_during(lambda: [self.exchange(b"turn %d" % i) for i in range(50)])
        self.assertEqual({name: count for name, count in calls.items() if "wait" not in name},
                         {"recvfrom": 50, "sendto": 50})

    def test_an_idle_server_makes_no_system_call(self):
        self.assertEqual(self.calls_during(lambda: time.sleep(2)), {})


if __name__ == "__main__":
    unittest.main()
