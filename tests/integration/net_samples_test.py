"""The networking samples, driven by plain sockets and by Redis's own tools."""

import random
import signal
import socket
import struct
import subprocess
import unittest
from concurrent.futures import ThreadPoolExecutor

from tests.support.servers import HOST, Server, bin_path, wait_until

PATIENCE = 30


def sample(name, *arguments):
    return Server([bin_path(name), *arguments, "{port}"])


def connect(server):
    return socket.create_connection(server.address, timeout=PATIENCE)


def read_to_end(connection):
    with connection.makefile("rb") as stream:
        return stream.read()


def exchange(server, request):
    """Sends `request` and half-closes, while it reads the whole reply."""
    with connect(server) as connection, ThreadPoolExecutor(1) as pool:
        reply = pool.submit(read_to_end, connection)
        connection.sendall(request)
        connection.shutdown(socket.SHUT_WR)
        return reply.result()


class Echo(unittest.TestCase):
    def test_tcp_returns_every_byte_and_stops_on_sigterm_despite_an_idle_client(self):
        data = random.Random(1).randbytes(4 << 20)
        with sample("tcp_echo") as server, connect(server) as idle:
            self.assertTrue(exchange(server, data) == data)
            server.process.send_signal(signal.SIGTERM)
            self.assertEqual(read_to_end(idle), b"")
            self.assertEqual(server.process.wait(PATIENCE), 0)
            self.assertIn("Served 3 clients", server.output())

    def test_udp_returns_each_datagram_whole(self):
        with subprocess.Popen([bin_path("udp_echo"), "0"], stdout=subprocess.PIPE) as server, \
                socket.socket(type=socket.SOCK_DGRAM) as client:
            try:
                client.connect((HOST, int(server.stdout.readline().split(b":")[-1])))
                client.settimeout(PATIENCE)
                for size in (0, 1, 1400, 65507):
                    datagram = random.Random(size).randbytes(size)
                    client.send(datagram)
                    self.assertTrue(client.recv(65536) == datagram, size)
            finally:
                server.kill()


class Proxy(unittest.TestCase):
    def test_passes_a_half_close_on_and_still_delivers_the_reply(self):
        data = random.Random(2).randbytes(4 << 20)
        with sample("tcp_echo") as echo, sample("tcp_proxy", f"{HOST}:{echo.port}") as proxy:
            self.assertTrue(exchange(proxy, data) == data)

    def test_passes_a_reset_on_as_a_reset(self):
        with socket.create_server((HOST, 0)) as backend, \
                sample("tcp_proxy", f"{HOST}:{backend.getsockname()[1]}") as proxy:
            backend.settimeout(PATIENCE)
            backend.accept()[0].close()  # The probe that found the proxy listening.
            with connect(proxy) as client:
                with backend.accept()[0] as served:
                    served.sendall(b"half")
                    self.assertEqual(client.recv(4, socket.MSG_WAITALL), b"half")
                    served.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                self.assertRaises(ConnectionResetError, client.recv, 1)

    def test_says_why_the_target_cannot_be_reached(self):
        with socket.socket() as closed:
            closed.bind((HOST, 0))
            with sample("tcp_proxy", f"{HOST}:{closed.getsockname()[1]}") as proxy:
                wait_until(lambda: "Connection refused" in proxy.output(), "the warning")


class ChatRoom(unittest.TestCase):
    def join(self, room):
        with connect(room) as connection:
            member = self.enterContext(connection.makefile("rwb"))
        return member, member.readline().removeprefix(b"You are ").strip()

    def test_a_member_who_never_reads_is_dropped_and_the_others_lose_nothing(self):
        lines = [b"%04000d\n" % number for number in range(4000)]
        with sample("chat_room") as room, ThreadPoolExecutor(1) as pool:
            (speaker, name), (listener, _), (deaf, _) = (self.join(room) for _ in range(3))
            heard = pool.submit(lambda: [listener.readline() for _ in lines])
            speaker.writelines(lines)
            speaker.flush()
            self.assertTrue(heard.result() == [name + b": " + line for line in lines])
            self.assertRaises(ConnectionResetError, deaf.read)

    def test_control_characters_and_long_lines_reach_nobody(self):
        with sample("chat_room") as room:
            (speaker, name), (listener, _) = self.join(room), self.join(room)
            speaker.write(b"a\x1b[2Jb\r\n" + b"x" * 4097 + b"\n")
            speaker.flush()
            self.assertEqual(listener.readline(), name + b": a [2Jb\n")
            self.assertEqual(speaker.readline(), b"That line is too long\n")


class MiniRedis(unittest.TestCase):
    def setUp(self):
        self.server = self.enterContext(sample("mini_redis"))

    def run_tool(self, tool, *arguments, **options):
        run = subprocess.run([tool, "-h", HOST, "-p", str(self.server.port), *arguments],
                             capture_output=True, check=True, timeout=120, **options)
        self.assertEqual(run.stderr, b"")
        return run.stdout.removesuffix(b"\n")

    def test_redis_cli_stores_and_reads_binary_values(self):
        value = random.Random(3).randbytes(1 << 20)
        self.assertEqual(self.run_tool("redis-cli", "ping"), b"PONG")
        self.assertEqual(self.run_tool("redis-cli", "-x", "set", "key", input=value), b"OK")
        self.assertTrue(self.run_tool("redis-cli", "get", "key") == value)
        self.assertEqual(self.run_tool("redis-cli", "del", "key"), b"1")
        self.assertEqual(self.run_tool("redis-cli", "get", "key"), b"")
        self.assertIn(b"ERR unknown command", self.run_tool("redis-cli", "lpush", "a", "b"))

    def test_redis_benchmark_pipelines_sets_and_gets(self):
        report = self.run_tool("redis-benchmark", "-t", "set,get", "-P", "16", "-r", "100", "--csv")
        self.assertRegex(report, rb'"SET","[1-9].*\n"GET","[1-9]')
        self.assertEqual(self.run_tool("redis-cli", "dbsize"), b"100")

    def test_a_length_past_the_limit_is_refused_at_once(self):
        with connect(self.server) as client:
            client.sendall(b"*1\r\n$99999999999\r\n")
            self.assertEqual(read_to_end(client), b"-ERR Protocol error\r\n")


if __name__ == "__main__":
    unittest.main()
