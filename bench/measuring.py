"""Runs programs under a setting, and reads what they print."""

import os
import re
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

FIGURE = re.compile(r"^([^:\n]+): +(-?\d+(?:\.\d+)?) +(\S+)\r?$", re.MULTILINE)
CHECKSUM = re.compile(r"\bchecksum +(\w+)")


class BenchError(Exception):
    """One line for the user."""


@dataclass(frozen=True)
class Setting:
    """Without a library, the program runs native."""

    library: Path | None = None
    policy: str = "auto"

    def environment(self) -> dict[str, str]:
        environment = dict(os.environ)
        if self.library:
            # The loader splits LD_PRELOAD at spaces, but not the path that it searches for a bare name.
            search = [str(self.library.resolve().parent), environment.get("LD_LIBRARY_PATH", "")]
            environment["LD_LIBRARY_PATH"] = ":".join(filter(None, search))
            environment["LD_PRELOAD"] = f"{self.library.name} {environment.get('LD_PRELOAD', '')}".strip()
            environment["ELASTIC_POLICY"] = self.policy
        return environment


def output_of(command: Sequence[str], setting: Setting, timeout: float) -> str:
    what = f"{command[0]} {f'under {setting.policy}' if setting.library else 'without the library'}"
    try:
        done = subprocess.run(
            command,
            env=setting.environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            timeout=timeout,
            check=False,
        )
    except OSError as error:
        raise BenchError(f"{what} could not start: {error.strerror}") from error
    except subprocess.TimeoutExpired as error:
        raise BenchError(f"{what} did not end within {timeout:.0f} s") from error
    if done.returncode != 0:
        raise BenchError(f"{what} ended with status {done.returncode}")
    return done.stdout.decode(errors="replace")


@dataclass(frozen=True)
class Speed:
    steps_per_second: float
    checksum: str


@dataclass(frozen=True)
class Tenants:
    """The program of bench/tenants, or one that runs groups as it does."""

    command: Sequence[str]

    def suites(self) -> dict[str, list[str]]:
        suites: dict[str, list[str]] = {}
        for line in output_of(self.command, Setting(), 60).splitlines():
            suite, name = line.split()
            suites.setdefault(suite, []).append(name)
        return suites

    def gpu(self) -> tuple[int, str]:
        """Its number of SMs and its name."""
        try:
            sms, name = output_of([*self.command, "--gpu"], Setting(), 60).strip().split(" ", 1)
        except BenchError as error:
            raise BenchError(f"there is no usable GPU: {error}") from error
        return int(sms), name

    def run(self, runs: Sequence[str], setting: Setting, warm_up: float, seconds: float) -> dict[str, list[Speed]]:
        if not runs:
            return {}
        command = [*self.command, str(warm_up), str(seconds), *runs]
        rows = map(str.split, output_of(command, setting, 120 + 3 * len(runs) * (warm_up + seconds)).splitlines())
        return {
            run: [Speed(float(rate), checksum) for rate, checksum in zip(rest[::2], rest[1::2], strict=True)]
            for run, *rest in rows
        }


def figures_of(command: Sequence[str], setting: Setting, timeout: float) -> tuple[dict[str, float], list[str]]:
    """Its wall time and each line `NAME: NUMBER UNIT` that it printed, then its checksums."""
    start = time.perf_counter()
    output = output_of(command, setting, timeout)
    figures = {"wall time (s)": time.perf_counter() - start}
    figures |= {f"{name.strip()} ({unit})": float(value) for name, value, unit in FIGURE.findall(output)}
    return figures, CHECKSUM.findall(output)
