"""gdb commands for the fibers of a sylar program, running or in a core file.

    (gdb) source sylar-gdb.py
    (gdb) info fibers
    (gdb) fiber-backtrace ID [options of backtrace]

They need the program's symbols, but no debugging information. Backtraces need x86-64.
"""

import re
import struct
from collections import namedtuple

import gdb
import gdb.unwinder

WORD = 8
STATES = ["new", "waiting", "running", "ended", "ready", "ended"]

# The words of DebuggerLayout in sylar/scheduler/worker_registry.cc.
Layout = namedtuple(
    "Layout", "workers record_worker worker_thread worker_fibers node id name state waits_for registers"
)
Fiber = namedtuple("Fiber", "id name thread state registers")


def read(address, layout):
    return struct.unpack(layout, gdb.selected_inferior().read_memory(address, struct.calcsize(layout)))


def word(address):
    return read(address, "Q")[0]


def text(address):
    return gdb.Value(address).cast(gdb.lookup_type("char").pointer()).string(errors="replace")


def nodes(head):
    node = word(head)
    while node:
        yield node
        node = word(node)


def fibers():
    table = int(gdb.parse_and_eval("(unsigned long) &sylar_debugger_layout"))
    at = Layout(*read(table, f"{len(Layout._fields)}Q"))
    for record in nodes(at.workers):
        worker = word(record + at.record_worker)
        (thread,) = read(worker + at.worker_thread, "i")
        for node in nodes(worker + at.worker_fibers):
            fiber = node - at.node
            state = STATES[read(fiber + at.state, "B")[0]]
            if state == "waiting" and word(fiber + at.waits_for):
                state += " for " + text(word(fiber + at.waits_for))
            name = word(fiber + at.name)  # A std::string, which starts with its characters' address.
            yield Fiber(word(fiber + at.id), text(word(name)) if name else "", thread, state,
                        word(fiber + at.registers))


def saved_registers(start):
    """What jump_fcontext left on the stack. The record's size depends on Boost's version."""
    code = gdb.execute("x/4i jump_fcontext", to_string=True)
    size = int(re.search(r"-\s*(0x[0-9a-f]+)", code).group(1), 16)
    names = ["r12", "r13", "r14", "r15", "rbx", "rbp", "rip"]
    registers = dict(zip(names, read(start + size - 6 * WORD, "7Q")))
    registers["rsp"] = start + size + WORD
    return registers


class FiberUnwinder(gdb.unwinder.Unwinder):
    """Presents a fiber as the caller of the innermost frame, since a core's registers are fixed."""

    def __init__(self):
        super().__init__("sylar fiber")
        self.registers = None

    def __call__(self, frame):
        if self.registers is None or frame.level() != 0:
            return None
        # gdb stops at a caller whose frame lies below its callee's.
        below = gdb.Value(self.registers["rsp"] - WORD).cast(frame.read_register("rsp").type)
        frame_id = namedtuple("FrameId", "sp pc")(below, frame.read_register("rip"))
        info = frame.create_unwind_info(frame_id)
        for name, value in self.registers.items():
            info.add_saved_register(name, gdb.Value(value).cast(frame.read_register(name).type))
        return info


class InfoFibers(gdb.Command):
    """List the fibers of every running worker."""

    def __init__(self):
        super().__init__("info fibers", gdb.COMMAND_STATUS)

    def invoke(self, argument, from_tty):
        print(f"{'Id':>8} {'Thread':>8}  {'Name':<20} State")
        for fiber in fibers():
            print(f"{fiber.id:>8} {fiber.thread:>8}  {fiber.name:<20} {fiber.state}")


class FiberBacktrace(gdb.Command):
    """Show a fiber's backtrace: fiber-backtrace ID [options of backtrace]."""

    def __init__(self):
        super().__init__("fiber-backtrace", gdb.COMMAND_STACK)
        self.unwinder = FiberUnwinder()
        gdb.unwinder.register_unwinder(None, self.unwinder, replace=True)

    def invoke(self, argument, from_tty):
        wanted, _, options = argument.strip().partition(" ")
        fiber = next((each for each in fibers() if str(each.id) == wanted), None)
        if fiber is None:
            raise gdb.GdbError(f"There is no fiber '{wanted}'; `info fibers` lists them.")
        if not fiber.registers:
            thread = next(t for t in gdb.selected_inferior().threads() if t.ptid[1] == fiber.thread)
            gdb.execute(f"thread apply {thread.num} backtrace {options}")
            return
        if "x86-64" not in gdb.selected_inferior().architecture().name():
            raise gdb.GdbError("Backtraces of parked fibers need x86-64.")
        self.unwinder.registers = saved_registers(fiber.registers)
        try:
            gdb.invalidate_cached_frames()
            listing = gdb.execute(f"backtrace {options}", to_string=True)
        finally:
            self.unwinder.registers = None
            gdb.invalidate_cached_frames()
        # Frame 0 is the selected thread's own.
        print(listing[listing.find("\n#1 ") + 1 :], end="")


InfoFibers()
FiberBacktrace()
