"""The programs that bench/processes.py runs, as processes that do not outlive their use."""

import contextlib
import math
import os
import re
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import median

from measuring import CHECKSUM, BenchError

Environment = Mapping[str, str]
STEP = re.compile(r"^step (\d+\.\d+)$", re.MULTILINE)


@dataclass(frozen=True)
class Program:
    name: str
    command: Sequence[str]
    is_tenant: bool = False  # it runs for as long as we like, as processes_tenant.cu describes
    rate: re.Pattern[str] | None = None
    time: re.Pattern[str] | None = None

    def cost_of(self, output: str, seconds: float) -> float:
        """The time that one run took for its work, in a unit of the program's own."""
        pattern = self.rate or self.time
        if pattern is None:
            return seconds
        try:
            figure = median(float(text) for text in pattern.findall(output))
        except ValueError as error:
            raise BenchError(f"{self.name} printed no number where {pattern.pattern!r} matches") from error
        if not 0 < figure < math.inf:
            raise BenchError(f"{self.name} printed {figure}, which is no {'rate' if self.rate else 'time'}")
        return 1 / figure if self.rate else figure


@dataclass(frozen=True)
class Outcome:
    output: str

    @property
    def steps(self) -> list[float]:
        return [float(text) for text in STEP.findall(self.output)]

    @property
    def checksums(self) -> tuple[str, ...]:
        return tuple(CHECKSUM.findall(self.output))


class Process:
    """One run of a program, in a process group of its own. Its input stays open only if it `waits`."""

    def __init__(self, program: Program, environment: Environment, timeout: float, waits: bool) -> None:
        self.program = program
        self.timeout = timeout
        self.output = tempfile.TemporaryFile()  # noqa: SIM115
        self.started = time.monotonic()
        try:
            self.child = subprocess.Popen(
                program.command,
                env=environment,
                stdin=subprocess.PIPE if waits else subprocess.DEVNULL,
                stdout=self.output,
                start_new_session=True,
            )
        except OSError as error:
            self.output.close()
            raise BenchError(f"{program.name} could not start: {error.strerror}") from error

    def printed(self) -> str:
        # Without moving the position, which the program shares.
        return os.pread(self.output.fileno(), os.fstat(self.output.fileno()).st_size, 0).decode(errors="replace")

    def has_ended(self) -> bool:
        """Fails if the program has, or is overdue."""
        status = self.child.poll()
        if status is None and time.monotonic() > self.started + self.timeout:
            raise BenchError(f"{self.program.name} did not end within {self.timeout:g} s")
        if status:
            raise BenchError(f"{self.program.name} ended with status {status}")
        return status is not None

    def require_running(self) -> None:
        if self.has_ended():
            raise BenchError(f"{self.program.name} ended too early")

    def first_line(self) -> str:
        while not self.has_ended() and "\n" not in self.printed():
            pause()
        self.require_running()
        return self.printed().partition("\n")[0]

    def send(self, number: signal.Signals) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.child.pid, number)

    def ask_to_end(self) -> None:
        if self.child.stdin:
            self.child.stdin.close()

    def outcome(self) -> Outcome:
        self.ask_to_end()
        while not self.has_ended():
            pause()
        return Outcome(self.printed())

    def close(self) -> None:
        self.ask_to_end()
        if self.child.poll() is None:
            # Killing a client that has work queued may break the MPS server for the trials that follow.
            self.send(signal.SIGCONT)
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.child.wait(2)
        if self.child.poll() is None:
            self.send(signal.SIGKILL)
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.child.wait(5)
        self.output.close()


def pause() -> None:
    """Short against the run of any CUDA program."""
    time.sleep(0.001)
