"""The gdb helper, on a stopped process and on its core file."""

import resource
import subprocess
import tempfile
import unittest
from pathlib import Path

from tests.support.servers import SOURCE_DIR, bin_path

HELPER = SOURCE_DIR / "bin" / "sylar-gdb.py"
QUESTIONS = ["info fibers", "fiber-backtrace 2", "fiber-backtrace 3", "fiber-backtrace 99"]


def gdb(commands, *files):
    arguments = ["gdb", "-batch", "-nx", "-iex", "set debuginfod enabled off", "-x", HELPER]
    for command in commands:
        arguments += ["-ex", command]
    run = subprocess.run([*arguments, *files], capture_output=True, text=True, timeout=60)
    return run.stdout + run.stderr


class GdbHelper(unittest.TestCase):
    def setUp(self):
        self.program = bin_path("parked_fibers")
        self.directory = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def check_answers(self, output):
        self.assertRegex(output, r"2 +\d+ +second +waiting for sleep")
        self.assertRegex(output, r"3 +\d+ +trapper +running")
        self.assertRegex(output, r"#\d+ .*WaitForTheDebugger")
        self.assertRegex(output, r"#\d+ .*raise")
        self.assertIn("There is no fiber '99'", output)

    def test_lists_fibers_and_unwinds_a_parked_one_in_a_process(self):
        self.check_answers(gdb(["run", *QUESTIONS], self.program))

    def test_reads_a_core_that_gdb_wrote(self):
        core = self.directory / "core"
        gdb(["run older-kernel", f"generate-core-file {core}"], self.program)
        self.check_answers(gdb(QUESTIONS, self.program, core))

    def test_reads_a_core_that_the_kernel_wrote(self):
        _, largest = resource.getrlimit(resource.RLIMIT_CORE)
        if largest == 0 or Path("/proc/sys/kernel/core_pattern").read_text()[0] in "|/@":
            self.skipTest("this system does not write core files into the working directory")
        resource.setrlimit(resource.RLIMIT_CORE, (largest, largest))
        subprocess.run([self.program], cwd=self.directory, timeout=60)
        (core,) = self.directory.iterdir()
        self.check_answers(gdb(QUESTIONS, self.program, core))


if __name__ == "__main__":
    unittest.main()
