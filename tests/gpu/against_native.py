"""Runs self-checking programs without and with the library, and compares the line `result DIGEST` that they print."""

import argparse
import ctypes
import json
import os
import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

SKIPPED = 77
SETTINGS: dict[str, dict[str, str]] = {
    "native": {},
    "auto": {"ELASTIC_POLICY": "auto"},
    "fixed": {"ELASTIC_POLICY": "fixed", "ELASTIC_WORKERS": "200"},
    "partition": {"ELASTIC_POLICY": "fixed", "ELASTIC_WORKERS": "16", "ELASTIC_MODE": "partition"},
}
CACHES = ("ELASTIC_CACHE_DIR", "TRITON_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR", "CUPY_CACHE_DIR")


@dataclass(frozen=True)
class Case:
    name: str
    command: Sequence[str | Path]
    loops: Sequence[str] = ()
    """Parts of the names of kernels that must run as loops under `fixed`."""
    closed: Sequence[str] = ()
    """The same for kernels that must stay native."""
    confined: Sequence[str] = ()
    """The same for kernels that must run in a partition, under that setting."""
    environment: Mapping[str, str] = field(default_factory=dict)
    runs: int = 1
    """The first run has cold caches, and the last one is judged."""


@dataclass(frozen=True)
class Run:
    status: int
    output: str
    kernels: list[dict[str, Any]]

    @property
    def results(self) -> list[str]:
        return re.findall(r"^result (\w+)$", self.output, re.MULTILINE)

    def launches(self, part_of_name: str = "") -> Counter[str]:
        return sum(
            (Counter(kernel["launches"]) for kernel in self.kernels if part_of_name in kernel["name"]), Counter()
        )


def has_gpu() -> bool:
    try:
        return bool(ctypes.CDLL("libcuda.so.1").cuInit(0) == 0)
    except OSError:
        return False


def run(case: Case, setting: str, args: argparse.Namespace) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        environment = {**os.environ, **case.environment, **SETTINGS[setting]}
        environment |= {name: f"{folder}/{name}" for name in CACHES}
        environment["LD_PRELOAD"] = "" if setting == "native" else str(args.library.resolve())
        command = ["timeout", "--kill-after=2", str(args.timeout), *case.command]
        for index in range(case.runs):
            environment["ELASTIC_REPORT"] = f"{folder}/{index}-%p.json"
            done = subprocess.run(command, env=environment, capture_output=True, errors="replace", check=False)
            if done.returncode != 0:
                break
        reports = [json.loads(path.read_text()) for path in Path(folder).glob(f"{index}-*.json")]
    return Run(done.returncode, done.stdout + done.stderr, [entry for one in reports for entry in one["kernels"]])


def problem_of(case: Case, setting: str, this: Run, native: Run) -> str:
    if this.status != 0 or not this.results:
        return f"exit {this.status}: {this.output[-1500:]}"
    if this.results != native.results:
        return "the results differ from the native ones"
    if setting != "native" and not this.launches():
        return "the report lists no launch"
    wrong = [name for name in case.confined if setting == "partition" and not this.launches(name)["partition"]]
    if setting == "fixed":
        wrong += [name for name in case.loops if not this.launches(name)["loop"]]
        wrong += [name for name in case.closed if set(this.launches(name)) != {"native"}]
    return f"{wrong} ran in the wrong mode" if wrong else ""


def check(case: Case, runs: Mapping[str, Run], verbose: bool) -> bool:
    passed = True
    for setting, this in runs.items():
        problem = problem_of(case, setting, this, runs["native"])
        passed = passed and not problem
        print(f"{case.name} {setting}: {'FAILED, ' + problem if problem else 'ok'} {dict(this.launches()) or ''}")
        if problem or verbose:
            for kernel in this.kernels:
                print(f"    {kernel['name'][:60]} {dict(+Counter(kernel['launches']))} {kernel['reason']}")
            print("".join(f"    {line}\n" for line in this.output.splitlines() if "elastic" in line), end="")
    return passed


def main(description: str | None, names: Sequence[str], prepare: Callable[[str, Path], Case | None]) -> int:
    """`prepare` makes the case of a name in a scratch folder, or None if something that it needs is missing."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("library", type=Path)
    parser.add_argument("--cases", nargs="+", choices=names, default=names)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--timeout", type=int, default=300, help="seconds for each run")
    parser.add_argument("--verbose", action="store_true", help="list every kernel")
    args = parser.parse_args()
    if not has_gpu():
        print("skipped: no GPU")
        return SKIPPED
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(args.jobs) as pool:
        prepared = list(pool.map(lambda name: prepare(name, Path(folder)), args.cases))
        for name, case in zip(args.cases, prepared, strict=True):
            if case is None:
                print(f"{name}: skipped, something that it needs is not installed")
        started = [(case, {one: pool.submit(run, case, one, args) for one in SETTINGS}) for case in prepared if case]
        passed = [
            check(case, {setting: future.result() for setting, future in futures.items()}, args.verbose)
            for case, futures in started
        ]
    if not passed:
        return SKIPPED
    print(f"{sum(passed)} of {len(passed)} cases passed")
    return 0 if all(passed) else 1
