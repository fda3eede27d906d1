"""sylard under load, and with the programs that operators run beside it."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from tests.support.servers import (HOST, SOURCE_DIR, Server, accepts, bin_path, free_port,
                                   system_program, wait_until)
from tests.support.sylard import Instance, Load, get

DEPLOY = SOURCE_DIR / "samples" / "deploy"
PROBE = f"module.path: {bin_path('probe_module.so')}"
NEW_CONNECTIONS = ("-H", "Connection: close")


def report(what, *loads):
    print(f"{what}: {sum(load.requests for load in loads)} requests", file=sys.stderr)


class UnderLoad(unittest.TestCase):
    def test_20_reloads_and_5_upgrades_fail_no_request(self):
        with Instance() as site:
            def install():
                shutil.copy(bin_path("sylard"), site.path / "new")
                (site.path / "new").rename(site.path / "sylard")

            install()
            self.assertEqual(site.launch("-d", program="./sylard").wait(), 0)
            with Load(site.port) as kept, Load(site.port, *NEW_CONNECTIONS) as fresh:
                for upgrade in range(1, 6):
                    for reload in range(4 * upgrade - 3, 4 * upgrade + 1):
                        site.await_requests()
                        (site.path / "conf" / "more.yml").write_text(f"tcp.connect.timeout: {reload}")
                        os.kill(site.pid(), signal.SIGHUP)
                        site.await_log("reloaded; changed: [tcp.connect.timeout]", reload)
                    install()
                    os.kill(site.pid(), signal.SIGUSR2)
                    wait_until(lambda: self.assertEqual(get(site.admin_port, "/readyz")[0], 200) or
                               site.log().count("\tstopped\n") == upgrade, "the old child to end")
                    self.assertTrue((site.path / "sylard").samefile(f"/proc/{site.serving_pid()}/exe"))
                site.await_requests()
            self.assertEqual((kept.errors, fresh.errors), ({}, {}))
            self.assertNotIn("[ERROR]", site.log())
            report("20 reloads and 5 upgrades", kept, fresh)

    def test_killing_the_child_refuses_no_connection(self):
        with Instance() as site:
            self.assertEqual(site.launch("-d").wait(), 0)
            with Load(site.port, *NEW_CONNECTIONS) as load:
                for start in range(1, 4):
                    site.await_log("ready: process", start)
                    site.await_requests()
                    child = site.serving_pid()
                    os.kill(child, signal.SIGKILL)
                    wait_until(lambda: self.assertTrue(accepts(site.port)) or
                               not Path(f"/proc/{child}").exists(), "the child to be gone")
                    self.assertEqual(get(site.port, "/"), (200, "front page"))
            # wrk counts a refusal as a failed read or write. Only those that the dead child had
            # accepted may fail, which is at most each of the 8 connections, each time.
            self.assertLessEqual(sum(load.errors.values()), 3 * 8)
            self.assertNotIn("connect", load.errors)
            report(f"3 kills, {load.errors} under way", load)

    def test_forking_from_a_fiber_under_load_fails_no_request(self):
        with Instance(settings=PROBE) as site:
            (site.path / "conf" / "script").write_text("exit 3")
            site.start()
            with Load(site.port) as kept, Load(site.port, *NEW_CONNECTIONS) as fresh:
                site.await_requests()
                for _ in range(50):
                    self.assertEqual(get(site.port, "/run"), (200, "exit 3"))
            self.assertEqual((kept.errors, fresh.errors), ({}, {}))


class BehindAProxy(unittest.TestCase):
    def test_a_rolling_restart_behind_haproxy_fails_no_request(self):
        keys = ("proxy_protocol: true", "server.drain_delay: 1500ms")
        with Instance(*keys) as one, Instance(*keys) as two:
            one.start()
            two.start()
            front = free_port()
            ports = {"8080": front, "8020": one.port, "8022": one.admin_port, "8030": two.port,
                     "8032": two.admin_port}
            text = re.sub(r"80\d\d", lambda port: str(ports[port[0]]),
                          (DEPLOY / "haproxy.cfg").read_text())
            text = text.replace("inter 1s", "inter 50ms")
            # Retries would hide a refused connection.
            (one.path / "haproxy.cfg").write_text(text.replace("defaults", "defaults\n retries 0"))
            with Server([system_program("haproxy"), "-db", "-f", one.path / "haproxy.cfg"], front):
                with Load(front) as kept, Load(front, *NEW_CONNECTIONS) as fresh:
                    for site in (one, two):
                        site.await_requests()
                        site.process.terminate()
                        self.assertEqual(site.process.wait(), 0)
                        site.start()
                        site.await_requests()
            self.assertEqual((kept.errors, fresh.errors), ({}, {}))
            report("a rolling restart", kept, fresh)

    def test_nginx_passes_on_the_clients_address(self):
        with Instance("proxy_protocol: true, access_log: true") as site:
            site.start()
            front = free_port()
            (site.path / "nginx.conf").write_text(f"""
                load_module /usr/lib/nginx/modules/ngx_stream_module.so;
                daemon off; master_process off; pid nginx.pid; events {{}}
                stream {{ server {{ listen {HOST}:{front}; proxy_protocol on;
                                    proxy_pass {HOST}:{site.port}; }} }}""")
            command = [system_program("nginx"), "-e", "stderr", "-p", site.path, "-c", "nginx.conf"]
            with Server(command, front) as nginx, socket.create_connection(nginx.address) as client:
                client.sendall(b"GET / HTTP/1.0\r\n\r\n")
                self.assertIn(b"front page", client.makefile("rb").read())
                site.await_log('%s:%d "GET /' % client.getsockname())


class WithSystemd(unittest.TestCase):
    def test_the_sample_units_verify(self):
        with tempfile.TemporaryDirectory() as directory:
            units = [Path(directory, name) for name in ("sylard.service", "sylard.socket")]
            for unit in units:
                text = (DEPLOY / unit.name).read_text()
                unit.write_text(text.replace("=sylard ", f"={bin_path('sylard')} "))
            run = subprocess.run(["systemd-analyze", "verify", *units], capture_output=True, text=True)
        self.assertEqual(run.returncode, 0, run.stderr)
        self.assertNotIn("sylard.", run.stderr)

    def activate(self, site, *options):
        wrapper = ["env", "SYSTEMD_LOG_LEVEL=warning", "systemd-socket-activate", "--fdname=web",
                   "-l", f"{HOST}:{site.port}"]
        site.launch(*options, wrapper=wrapper)
        wait_until(lambda: accepts(site.port), "the socket")

    def test_an_activated_socket_is_found_by_its_address(self):
        with Instance() as site:
            self.activate(site, "-s")
            self.assertEqual(get(site.port, "/"), (200, "front page"))

    def test_an_activated_socket_is_found_by_its_name_and_survives_an_upgrade(self):
        with Instance() as site:
            conf = site.path / "conf" / "all.yml"
            conf.write_text(conf.read_text().replace(f"{HOST}:{site.port}", "systemd:web"))
            self.activate(site, "--supervise")
            self.assertEqual(get(site.port, "/"), (200, "front page"))
            site.process.send_signal(signal.SIGUSR2)
            site.await_log("\tstopped\n")
            self.assertEqual(get(site.port, "/"), (200, "front page"))

    def test_an_activated_socket_that_no_server_takes_fails_the_start(self):
        with Instance() as site:
            conf = site.path / "conf" / "all.yml"
            conf.write_text(conf.read_text().replace(f"{HOST}:{site.port}", f"{HOST}:0"))
            self.activate(site, "-s")
            self.assertEqual(site.process.wait(30), 1)


class WithPrometheus(unittest.TestCase):
    def test_promtool_accepts_the_metrics(self):
        with Instance(settings=PROBE) as site:
            site.start()
            get(site.port, "/count?with=%22%5C%0A%FF")
            metrics = get(site.admin_port, "/metrics")[1]
        self.assertIn("probe_total", metrics)
        run = subprocess.run(["promtool", "check", "metrics"], input=metrics, capture_output=True,
                             text=True)
        self.assertEqual(run.returncode, 0, run.stdout + run.stderr)


if __name__ == "__main__":
    unittest.main()
