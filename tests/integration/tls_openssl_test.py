"""Our TLS client against `openssl s_server`, and our server against `openssl s_client`."""

import shutil
import signal
import subprocess
import tempfile
import unittest

from tests.support.certificates import make_certificate
from tests.support.servers import HOST, Server, bin_path, wait_until

OBSOLETE = ["-tls1_1", "-cipher", "DEFAULT:@SECLEVEL=0"]


def run(command, text):
    done = subprocess.run(command, input=text, capture_output=True, text=True, timeout=60)
    return done.returncode, done.stdout + done.stderr


class WithAuthority(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.directory = cls.enterClassContext(tempfile.TemporaryDirectory())
        cls.authority = make_certificate(cls.directory, "authority", names=None)
        cls.good = cls.issue("good")

    @classmethod
    def issue(cls, name, **options):
        return make_certificate(cls.directory, name, cls.authority, **options)


class OurClient(WithAuthority):
    def ask(self, certificate, *options, name=""):
        """What the sample client makes of a server that reverses each line."""
        command = ["openssl", "s_server", "-accept", HOST + ":{port}", "-cert", certificate, "-rev"]
        with Server([*command, *options]) as server:
            return run([bin_path("tls_client"), f"{HOST}:{server.port}", self.authority, name],
                       "stressed\nCLOSE\n")

    def test_talks_tls_1_2_and_1_3(self):
        for version in ("-tls1_2", "-tls1_3"):
            self.assertEqual(self.ask(self.good, version), (0, "desserts\n"))

    def test_sends_the_name_by_which_the_server_picks_its_certificate(self):
        other = self.issue("other", names="DNS:other.test")
        self.assertEqual(self.ask(other, "-servername", "localhost", "-cert2", self.good, "-key2",
                                  self.good, name="localhost"), (0, "desserts\n"))

    def test_refuses_a_bad_server_with_the_reason(self):
        misnamed = self.issue("misnamed", names="DNS:other.test")
        for reason, (status, output) in {
            "certificate has expired": self.ask(self.issue("expired", days=0)),
            "self-signed certificate": self.ask(make_certificate(self.directory, "loner")),
            "hostname mismatch": self.ask(misnamed, name="localhost"),
            "IP address mismatch": self.ask(misnamed),
            "protocol version": self.ask(self.good, *OBSOLETE),
        }.items():
            self.assertEqual(status, 1, output)
            self.assertIn(reason, output)


class OurServer(WithAuthority):
    def serve(self, certificate, *client_authority):
        return Server([bin_path("tls_echo"), "{port}", certificate, *client_authority])

    def client(self, server, *options):
        return ["openssl", "s_client", "-connect", f"{HOST}:{server.port}", "-CAfile",
                self.authority, "-verify_return_error", "-verify_ip", HOST, *options]

    def ask(self, server, *options):
        return run(self.client(server, "-ign_eof", *options), "ping\nbye\n")

    def assert_served(self, result, *expected):
        status, output = result
        self.assertEqual(status, 0, output)
        # s_client says "closed" only after a close_notify.
        for text in ("\nping\n", "closed\n", *expected):
            self.assertIn(text, output)

    def assert_refused(self, result, alert):
        status, output = result
        self.assertNotEqual(status, 0, output)
        self.assertIn(alert, output)
        self.assertNotIn("Hello", output)

    def test_talks_tls_1_2_and_1_3_with_alpn_and_resumes_sessions(self):
        session = f"{self.directory}/session"
        with self.serve(self.good) as server:
            for option, version in (("-tls1_2", "TLSv1.2"), ("-tls1_3", "TLSv1.3")):
                self.assert_served(
                    self.ask(server, option, "-alpn", "h2,echo", "-sess_out", session),
                    f"New, {version}", "ALPN protocol: echo", "Hello, stranger")
                self.assert_served(self.ask(server, option, "-sess_in", session),
                                   f"Reused, {version}")

    def test_refuses_an_old_version_and_an_unknown_protocol(self):
        with self.serve(self.good) as server:
            self.assert_refused(self.ask(server, *OBSOLETE), "alert protocol version")
            self.assert_refused(self.ask(server, "-alpn", "h2"), "no application protocol")
            wait_until(lambda: "unsupported protocol" in server.output(), "the reason in the log")

    def test_checks_client_certificates(self):
        with self.serve(self.good, self.authority) as server:
            self.assert_served(self.ask(server, "-cert", self.issue("alice")), "Hello, CN=alice")
            self.assert_refused(self.ask(server), "certificate required")
            self.assert_refused(self.ask(server, "-cert", self.issue("late", days=0)),
                                "certificate expired")
            self.assert_refused(self.ask(server, "-cert", make_certificate(self.directory, "eve")),
                                "unknown ca")

    def test_follows_a_key_update(self):
        with self.serve(self.good) as server, subprocess.Popen(
                ["timeout", "60", *self.client(server, "-brief")], stdin=subprocess.PIPE,
                stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, bufsize=1) as client:
            for line, answer in (("K\n", "KEYUPDATE\n"), ("after\n", "after\n")):
                client.stdin.write(line)
                self.assertIn(answer, client.stdout)

    def test_replaces_its_certificate_and_keeps_the_old_one_after_a_bad_file(self):
        served = shutil.copy(self.good, f"{self.directory}/served.pem")
        with self.serve(served) as server:
            open(served, "w").close()
            server.process.send_signal(signal.SIGHUP)
            wait_until(lambda: served in server.output(), "the file's name in the log")
            self.assert_served(self.ask(server, "-nameopt", "RFC2253"), "subject=CN=good")
            shutil.copy(self.issue("renewed"), served)
            server.process.send_signal(signal.SIGHUP)
            wait_until(lambda: "Reloaded" in server.output(), "the reload")
            self.assert_served(self.ask(server, "-nameopt", "RFC2253"), "subject=CN=renewed")


if __name__ == "__main__":
    unittest.main()
