"""The upload sample, on a back end with completions and on one without."""

import random
import socket
import tempfile
import unittest
from pathlib import Path

from tests.support.servers import Server, bin_path


class Upload(unittest.TestCase):
    def test_stores_every_byte_and_spares_existing_files(self):
        data = random.Random(1).randbytes(3 << 20)
        for poller in ("io_uring", "epoll"):
            with self.subTest(poller), tempfile.TemporaryDirectory() as folder:
                Path(folder, "1").write_bytes(b"older")
                command = [bin_path("upload_server"), "{port}", folder]
                with Server(command, env={"SYLAR_POLLER": poller}) as server, \
                        socket.create_connection(server.address, timeout=30) as connection:
                    connection.sendall(data)
                    connection.shutdown(socket.SHUT_WR)
                    with connection.makefile("rb") as reply:
                        self.assertEqual(reply.read(), b"stored %d bytes\n" % len(data))
                self.assertEqual(Path(folder, "1").read_bytes(), b"older")
                self.assertIn(data, [path.read_bytes() for path in Path(folder).iterdir()])


if __name__ == "__main__":
    unittest.main()
