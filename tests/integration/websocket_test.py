"""Python's websockets library against both ends of ours, plain and with TLS, and the chat sample."""

import asyncio
import os
import random
import ssl
import tempfile
import unittest

import websockets

from tests.support.nginx import make_certificate
from tests.support.servers import HOST, Server, bin_path

scratch = tempfile.TemporaryDirectory()
certificate = make_certificate(scratch.name)
os.environ.update(SSL_CERT_FILE=certificate[0], no_proxy="*")


def our_servers():
    """Yields a function that connects, for a plain echo server and then for one with TLS."""
    for scheme, files in (("ws", ()), ("wss", certificate)):
        with Server([bin_path("http_peer"), "serve", "{port}", *files]) as server:
            yield lambda: websockets.connect(f"{scheme}://{HOST}:{server.port}/ws", max_size=None)


class Case(unittest.IsolatedAsyncioTestCase):
    async def assert_closes_with(self, peer, code):
        await peer.wait_closed()
        self.assertEqual(peer.close_code, code)


class OurServer(Case):
    async def test_messages_fragments_pings_and_closing(self):
        for connect in our_servers():
            async with connect() as peer:
                binary = [random.Random(size).randbytes(size) for size in (0, 125, 126, 65536, 2**22)]
                for message in ["", "é€😀" * 9000, *binary]:
                    await peer.send(message)
                    self.assertTrue(await peer.recv() == message)
                await peer.send(["frag", "", "ments"])
                self.assertEqual(await peer.recv(), "fragments")
                await (await peer.ping(b"echoed in the pong"))
                await peer.close(4000, "done")
                self.assertEqual(peer.close_code, 4000)

    async def test_the_server_closes(self):
        for connect in our_servers():
            async with connect() as peer:
                await peer.send("leave")
                await self.assert_closes_with(peer, 1001)
                self.assertEqual(peer.close_reason, "as asked")
            async with connect() as peer:
                peer.transport.write(b"\x81\x81\0\0\0\0\xff")  # A text that is not UTF-8.
                await self.assert_closes_with(peer, 1007)


class OurClient(Case):
    async def test_messages_fragments_pings_and_closing(self):
        async def echo(peer, *_):
            try:
                while True:
                    message = await peer.recv()
                    await (await peer.ping())
                    await peer.send([message[:1], message[1:]])
            except websockets.ConnectionClosed:
                endings.put_nowait((peer.close_code, peer.close_reason))
        endings = asyncio.Queue()
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(*certificate)
        for scheme, context in (("ws", None), ("wss", tls)):
            async with websockets.serve(echo, HOST, 0, ssl=context, max_size=None) as server:
                port = next(iter(server.sockets)).getsockname()[1]
                client = await asyncio.create_subprocess_exec(
                    bin_path("http_peer"), "talk", f"{scheme}://{HOST}:{port}/",
                    stdout=asyncio.subprocess.PIPE)
                self.assertEqual((await client.communicate())[0], b"4000")
                self.assertEqual(await endings.get(), (4000, "done"))


class ChatSample(Case):
    async def test_members_hear_each_other_and_one_who_never_reads_is_dropped(self):
        with Server([bin_path("ws_chat"), "{port}"]) as server:
            url = f"ws://{HOST}:{server.port}/chat"
            async with websockets.connect(url) as first:
                self.assertEqual(await first.recv(), "\nguest1 joined")
                deaf = await websockets.connect(url)
                self.assertEqual(await first.recv(), "\nguest2 joined")
                await deaf.send("<b>hi</b>")
                self.assertEqual(await first.recv(), "guest2\n<b>hi</b>")

                deaf.transport.pause_reading()
                for _ in range(20000):
                    await first.send("x" * 4000)
                    if (line := await first.recv()).startswith("\n"):
                        break
                self.assertEqual(line, "\nguest2 left")
                deaf.transport.abort()
                await first.send(b"binary")
                await self.assert_closes_with(first, 1003)


if __name__ == "__main__":
    unittest.main()
