#!/usr/bin/env python3
"""Holds what `elastic advise` says of OpenMP programs against the times of their CUDA versions."""

import argparse
import bisect
import json
import os
import shlex
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from measuring import BenchError, Setting, output_of

CLASSES = ("under 1", "1 to 2", "2 to 10", "10 or more")
CLASS_BOUNDS = (1, 2, 10)
TIMEOUT = 300


@dataclass(frozen=True)
class Speedup:
    predicted: float
    measured: float

    def classes_off(self) -> int:
        return abs(class_of(self.predicted) - class_of(self.measured))

    def cells(self) -> str:
        return " | ".join(f"{CLASSES[class_of(value)]} ({value:.3g})" for value in (self.predicted, self.measured))


def class_of(speedup: float) -> int:
    return bisect.bisect_right(CLASS_BOUNDS, speedup)


def advice_on(command: str, options: argparse.Namespace, *flags: str) -> Any:
    advise = [str(options.build / "bin/elastic"), "advise", "--device", options.device, "--json", *flags]
    return json.loads(output_of([*advise, "--", *shlex.split(command)], Setting(), TIMEOUT))


def gpu_seconds(command: str, build: Path) -> tuple[float, float]:
    """Of its kernels, and of its copies."""
    with tempfile.NamedTemporaryFile("r") as times:
        variables = [f"CUDA_INJECTION64_PATH={build / 'bin/bench/libkernel_times.so'}", f"KERNEL_TIMES={times.name}"]
        output_of(["env", *variables, *shlex.split(command)], Setting(), TIMEOUT)
        rows = [line.split(maxsplit=1) for line in times.read().splitlines()]
    kernels = sum(int(nanoseconds) for nanoseconds, name in rows if name != "(copy)")
    if kernels == 0:
        raise BenchError(f"{command} ran no kernel")
    return kernels / 1e9, sum(int(nanoseconds) for nanoseconds, name in rows if name == "(copy)") / 1e9


def compare(openmp: str, cuda: str, options: argparse.Namespace) -> tuple[Speedup, Speedup]:
    """The whole program's, and that of its regions with the data on the GPU."""
    kernels, copies = gpu_seconds(cuda, options.build)
    whole = advice_on(openmp, options)["program"]
    ported = whole["serial_seconds"] + kernels + copies
    regions = advice_on(openmp, options, "--resident")["regions"]
    on_cpus = sum(region["measured_seconds"] for region in regions)
    on_gpu = sum(region["gpu_seconds"] or region["measured_seconds"] for region in regions)
    return (
        Speedup(whole["speedup"]["estimate"], whole["measured_seconds"] / ported),
        Speedup(on_cpus / on_gpu, on_cpus / kernels),
    )


def score(speedups: tuple[Speedup, ...]) -> str:
    off = [speedup.classes_off() for speedup in speedups]
    return f"{off.count(0)} of {len(off)} right, {sum(each > 1 for each in off)} two or more classes off"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help='JSON: {"NAME": {"openmp": "COMMAND", "cuda": "COMMAND"}, ...}')
    parser.add_argument("--build", required=True, type=lambda path: Path(path).absolute(), help="the build folder")
    parser.add_argument("--device", required=True, help="this machine's GPU, as `elastic advise` names it")
    options = parser.parse_args()
    programs = json.loads(options.programs.read_bytes())
    os.chdir(options.programs.parent)
    print("| program | whole: predicted | measured | resident regions: predicted | measured |\n|---|---|---|---|---|")
    rows = []
    for name, commands in programs.items():
        try:
            rows.append(compare(commands["openmp"], commands["cuda"], options))
            print(f"| `{name}` | {' | '.join(speedup.cells() for speedup in rows[-1])} |", flush=True)
        except BenchError as error:
            print(f"| `{name}` | failed: {error} |", flush=True)
    for title, speedups in zip(("whole", "resident regions"), zip(*rows, strict=True), strict=False):
        print(f"\n{title}: {score(speedups)}")
    return 0 if len(rows) == len(programs) else 1


if __name__ == "__main__":
    sys.exit(main())
