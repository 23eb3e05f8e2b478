"""No client of MPS ends with work on the GPU, and each ends as it would have without the library."""

import fcntl
import json
import os
import signal
import subprocess
import sys
import termios
import unittest
from typing import Any

from command_case import DEADLINE_SECONDS, KERNELS, SANITIZER, Word, scenario
from test_run import in_shell
from test_share import MpsTest, has_ended

# As in programs/endings.cpp.
QUEUED, OWN_STATUS = 5, 5
BOTH_WAYS: tuple[list[str], ...] = ([], ["--quiet"])

PYTHON_CLIENT = f"""
import os, signal
from ctypes import CDLL, byref, c_double, c_void_p, addressof
cuda, context, module, function, value = CDLL("libcuda.so.1"), c_void_p(), c_void_p(), c_void_p(), c_double()
assert cuda.cuInit(0) == cuda.cuDevicePrimaryCtxRetain(byref(context), 0) == cuda.cuCtxSetCurrent(context) == 0
assert cuda.cuModuleLoad(byref(module), {bytes(KERNELS)!r}) == 0
assert cuda.cuModuleGetFunction(byref(function), module, b"batch") == 0
arguments = (c_void_p * 4)(*[addressof(value)] * 4)
for _ in range({QUEUED}):
    assert cuda.cuLaunchKernel(function, 64, 1, 1, 32, 1, 1, 0, None, arguments, None) == 0
print('{{"pid": %d}}' % os.getpid(), flush=True)
while True:
    signal.sigtimedwait([], 0.01)
"""


def busy(**options: Any) -> list[Word]:
    return scenario("busy_client", **options)


def as_from_a_shell() -> None:
    for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


@unittest.skipIf(SANITIZER, "a sanitizer delays signals, and reports the programs' handlers")
class InterruptTest(MpsTest):
    def setUp(self) -> None:
        super().setUp()
        self.log = self.folder / "driver"
        self.variables |= {"FAKE_CUDA_MPS": "1", "FAKE_CUDA_LOG": self.log}
        self.start_sites_daemon()
        self.pids: list[int] = []

    def read_fact(self, process: "subprocess.Popen[str]", name: str) -> int:
        assert process.stdout and process.stderr
        for line in process.stdout:
            if name in (printed := json.loads(line)):
                return int(printed[name])
        self.fail(process.stderr.read())

    def ready(self, command: list[Word], *options: Word, clients: int = 1, **more: Any) -> "subprocess.Popen[str]":
        self.log.write_text("")
        more = {"start_new_session": True, "preexec_fn": as_from_a_shell, "stdin": subprocess.PIPE, **more}
        process = self.start("run", "--share", *options, "--", *command, **more)
        self.pids = [self.read_fact(process, "pid") for _ in range(clients)]
        self.file_with("".join(f"{pid}\n" for pid in self.pids).encode(), "clients")
        return process

    def ended_kernels(self) -> int:
        return sum(json.loads(line)["kind"] == "launch" for line in self.log.read_text().splitlines())

    def terminated(self) -> list[int]:
        path = self.folder / "terminated"
        return sorted(map(int, path.read_text().split())) if path.exists() else []

    def assert_ends(self, process: "subprocess.Popen[str]", status: int) -> str:
        """Gives the library's warnings."""
        output, errors = process.communicate(timeout=DEADLINE_SECONDS)
        self.wait_until(lambda: all(map(has_ended, self.pids)))
        self.assertEqual(process.returncode, status, errors)
        self.assertNotRegex(output, "went_on|gave_up_on")
        return "".join(line for line in errors.splitlines() if line.startswith("libelastic"))

    def assert_drained(self, process: "subprocess.Popen[str]", status: int, kernels: int = QUEUED) -> None:
        warnings = self.assert_ends(process, status)
        self.assertEqual((self.ended_kernels(), self.terminated(), warnings), (kernels, [], ""))

    def press_ctrl_c(self, command: list[Word], *options: Word, clients: int = 1) -> "subprocess.Popen[str]":
        def on_the_terminal() -> None:
            as_from_a_shell()
            fcntl.ioctl(0, termios.TIOCSCTTY, 0)

        master, slave = os.openpty()
        self.addCleanup(os.close, master)
        self.addCleanup(os.close, slave)
        process = self.ready(command, *options, clients=clients, stdin=slave, preexec_fn=on_the_terminal)
        os.write(master, b"\x03")
        return process

    def test_ctrl_c_drains_it(self) -> None:
        for options in (*BOTH_WAYS, ["--policy", "off"]):
            self.assert_drained(self.press_ctrl_c(busy(), *options), -signal.SIGINT)

    def test_so_does_any_fatal_signal_for_the_command_or_its_group(self) -> None:
        for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGUSR1, signal.SIGSEGV):
            for options in BOTH_WAYS:
                for send in (os.kill, os.killpg):
                    with self.subTest(number=number, options=options, send=send):
                        process = self.ready(busy(), *options)
                        send(process.pid, number)
                        self.assert_drained(process, -number)

    def test_each_process_that_a_shell_has_started(self) -> None:
        command: list[Word] = ["/bin/sh", "-c", f"exec 3>&1; {in_shell(busy())} >&3 | {in_shell(busy())}"]
        for options in BOTH_WAYS:
            self.assert_drained(self.press_ctrl_c(command, *options, clients=2), -signal.SIGINT, 2 * QUEUED)

    def test_python_which_kills_itself_after_its_handler(self) -> None:
        for options in BOTH_WAYS:
            self.assert_drained(self.press_ctrl_c([sys.executable, "-c", PYTHON_CLIENT], *options), -signal.SIGINT)

    def test_a_handler_that_ends_the_process(self) -> None:
        statuses = {
            **dict.fromkeys(("restores", "resets", "iso_c"), -signal.SIGTERM),
            **dict.fromkeys(("exit", "_exit", "quick_exit"), OWN_STATUS),
            "abort": -signal.SIGABRT,
        }
        for handler, status in statuses.items():
            for early in (0, 1):
                with self.subTest(handler, early=early):
                    process = self.ready(busy(handler=handler, early=early))
                    process.terminate()
                    self.assert_drained(process, status)

    def test_a_program_that_handles_the_signal_keeps_its_context_and_gets_it_once(self) -> None:
        for handler in ("saves", "saves_once"):
            for options in BOTH_WAYS:
                process = self.ready(busy(handler=handler), *options)
                os.killpg(process.pid, signal.SIGTERM)
                self.read_fact(process, "saving")
                self.assertEqual(self.ended_kernels(), 0)
                assert process.stdin
                process.stdin.close()
                process.stdin = None
                self.assertEqual(self.read_fact(process, "times_asked"), 1)
                self.assert_drained(process, OWN_STATUS, QUEUED + 1)

    def test_a_thread_that_is_inside_the_driver(self) -> None:
        for _ in range(5):
            process = self.ready(busy(then="ask"), "--quiet")
            process.terminate()
            self.assert_drained(process, -signal.SIGTERM)

    def test_threads_that_keep_launching_are_stopped_first(self) -> None:
        self.variables["FAKE_CUDA_TRACE"] = "1"
        for then in ("launch", "thread"):
            process = self.ready(busy(then=then), "--quiet")
            self.wait_until(self.has_filled_the_queue)
            process.terminate()
            warnings = self.assert_ends(process, -signal.SIGTERM)
            launched = self.log.read_text().count('"cuLaunchKernel"')
            self.assertEqual((self.ended_kernels(), self.terminated(), warnings), (launched, [], ""))

    def has_filled_the_queue(self) -> bool:
        return '"launch"' in self.log.read_text()

    def test_work_that_does_not_end_is_terminated_while_the_process_lives(self) -> None:
        for handler, status in (("none", -signal.SIGTERM), ("exit", OWN_STATUS), ("_exit", OWN_STATUS)):
            with self.subTest(handler):
                process = self.ready(busy(kernel="waits", handler=handler), "--quiet")
                process.terminate()
                self.assertEqual((self.assert_ends(process, status), self.terminated()), ("", self.pids))
                (self.folder / "terminated").unlink()

    def test_also_if_the_daemon_is_talking_to_someone_else(self) -> None:
        process = self.ready(busy(kernel="waits"))
        turned_away = self.file_with(b"", "busy")
        process.terminate()
        self.wait_until(lambda: turned_away.stat().st_size > 0)
        process.terminate()
        turned_away.unlink()
        self.assertEqual((self.assert_ends(process, -signal.SIGTERM), self.terminated()), ("", self.pids))

    def test_with_a_daemon_that_hangs_it_still_ends_and_warns(self) -> None:
        process = self.ready(busy(kernel="waits"))
        os.kill(self.running()[0], signal.SIGSTOP)
        process.terminate()
        self.assertIn("may harm other MPS clients", self.assert_ends(process, -signal.SIGTERM))

    def test_with_no_daemon_in_sight_its_id_is_not_used(self) -> None:
        process = self.ready(busy(kernel="waits"))
        (self.folder / "mps/control_lock").unlink()
        process.terminate()
        self.assertIn("may harm", self.assert_ends(process, -signal.SIGTERM))
        self.assertEqual(self.terminated(), [])

    def test_a_program_that_returns_without_waiting(self) -> None:
        self.assert_drained(self.ready(busy(then="return")), 0)

    def test_the_native_runs_of_compare(self) -> None:
        announce = f"echo $ELASTIC_POLICY > policy; exec {in_shell(busy())} > printed"
        process = self.start("compare", "/bin/sh", "-c", announce)
        printed = self.folder / "printed"
        self.wait_until(lambda: printed.exists() and "pid" in printed.read_text())
        process.terminate()
        self.assert_drained(process, -signal.SIGTERM)
        self.assertEqual((self.folder / "policy").read_text(), "off\n")

    def test_the_program_sees_the_actions_that_it_would_natively(self) -> None:
        native = self.execute(*scenario("signal_actions"))
        self.assertIn(f'"child_status": {signal.SIGTERM:d}', native.stdout)
        self.assertEqual(self.output_of("run", "--share", "--quiet", *scenario("signal_actions")), native.stdout)

    def test_without_mps_no_signal_is_caught(self) -> None:
        self.variables["FAKE_CUDA_MPS"] = "0"
        process = self.ready(busy())
        process.terminate()
        self.assert_drained(process, -signal.SIGTERM, 0)
