"""The gdb helper, on a stopped process and on its core file."""

import subprocess
import tempfile
import unittest
from pathlib import Path

from tests.support.servers import bin_path

HELPER = Path(__file__).resolve().parents[2] / "bin" / "sylar-gdb.py"
QUESTIONS = ["info fibers", "fiber-backtrace 2", "fiber-backtrace 3", "fiber-backtrace 99"]


def gdb(commands, *files):
    arguments = ["gdb", "-batch", "-nx", "-iex", "set debuginfod enabled off", "-x", HELPER]
    for command in commands:
        arguments += ["-ex", command]
    run = subprocess.run([*arguments, *files], capture_output=True, text=True, timeout=60)
    return run.stdout + run.stderr


class GdbHelper(unittest.TestCase):
    def test_lists_fibers_and_unwinds_a_parked_one_live_and_in_a_core(self):
        program = bin_path("parked_fibers")
        with tempfile.TemporaryDirectory() as directory:
            core = f"{directory}/core"
            live = gdb(["run", *QUESTIONS, f"generate-core-file {core}"], program)
            dead = gdb(QUESTIONS, program, core)
        for output in (live, dead):
            self.assertRegex(output, r"2 +\d+ +second +waiting for sleep")
            self.assertRegex(output, r"3 +\d+ +trapper +running")
            self.assertRegex(output, r"#\d+ .*WaitForTheDebugger")
            self.assertRegex(output, r"#\d+ .*raise")
            self.assertIn("There is no fiber '99'", output)


if __name__ == "__main__":
    unittest.main()
