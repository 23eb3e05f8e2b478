#!/usr/bin/env python3
"""Runs built samples without and with the library, and prints each stream's speed, STP and ANTT.

Exits 1 if a sample fails or its outputs differ.
"""

import argparse
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

ROW = re.compile(r"^(alone|together) +(\S+) +([\d.]+) launches/s +checksum (\w+)$", re.MULTILINE)
LEGEND = """\
Speeds are launches per second; in brackets, the share of the stream's speed alone without the library.
STP is the sum of those shares: higher is better, and taking turns gives 1.
ANTT is the mean slowdown: lower is better, and 1 means that no stream noticed the other."""


@dataclass(frozen=True)
class Measurement:
    speed: float
    checksum: str


@dataclass(frozen=True)
class Run:
    """One run's measurements, by stream."""

    alone: dict[str, Measurement]
    together: dict[str, Measurement]


def run_sample(sample: Path, seconds: float, library: Path | None) -> Run:
    environment = {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"}
    if library:
        # The loader splits LD_PRELOAD at spaces, but not the path that it searches for a bare name.
        search_path = [str(library.resolve().parent), environment.get("LD_LIBRARY_PATH", "")]
        environment |= {"LD_PRELOAD": library.resolve().name, "LD_LIBRARY_PATH": ":".join(filter(None, search_path))}
    what = f"{sample.name} {'with' if library else 'without'} the library"
    try:
        done = subprocess.run(
            [sample.resolve(), str(seconds)],
            env=environment,
            stdout=subprocess.PIPE,
            text=True,
            timeout=60 + 10 * seconds,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        sys.exit(f"error: {what}: {error}")
    if done.returncode != 0:
        sys.exit(f"error: {what} ended with status {done.returncode}")

    run = Run({}, {})
    for phase, stream, speed, checksum in ROW.findall(done.stdout):
        if float(speed) > 0:
            (run.alone if phase == "alone" else run.together)[stream] = Measurement(float(speed), checksum)
    if not run.alone or run.alone.keys() != run.together.keys():
        sys.exit(f"error: {what} did not print each stream's speed alone and together")
    return run


def format_row(label: str, cells: list[str], scores: str = "") -> str:
    return f"  {label:<26}{''.join(f'{cell:>18}' for cell in cells)}{scores}"


def print_table(native: Run, elastic: Run) -> None:
    streams = list(native.alone)
    print(format_row("", streams, f"{'STP':>8}{'ANTT':>8}"))
    for label, measured, compete in (
        ("alone", native.alone, False),
        ("alone, with libelastic", elastic.alone, False),
        ("together", native.together, True),
        ("together, with libelastic", elastic.together, True),
    ):
        progress = {stream: measured[stream].speed / native.alone[stream].speed for stream in streams}
        cells = [f"{measured[stream].speed:.0f} ({progress[stream]:4.0%})" for stream in streams]
        scores = f"{sum(progress.values()):8.2f}{fmean(1 / share for share in progress.values()):8.2f}"
        print(format_row(label, cells, scores if compete else ""))


def differing_streams(native: Run, elastic: Run) -> list[str]:
    others = (native.together, elastic.alone, elastic.together)
    return [name for name, first in native.alone.items() if any(o[name].checksum != first.checksum for o in others)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="libelastic.so")
    parser.add_argument("samples", type=Path, nargs="+", help="programs from build/bin/samples")
    parser.add_argument("--seconds", type=float, default=2, help="length of a measurement (default: 2)")
    arguments = parser.parse_args()
    # The loader would only warn, and the comparison would be of two native runs.
    if not arguments.library.is_file():
        sys.exit(f"error: there is no library at {arguments.library}")

    all_match = True
    for sample in arguments.samples:
        print(f"\n{sample.name}", flush=True)
        native = run_sample(sample, arguments.seconds, None)
        elastic = run_sample(sample, arguments.seconds, arguments.library)
        print_table(native, elastic)
        differing = differing_streams(native, elastic)
        print(f"  OUTPUTS DIFFER: {', '.join(differing)}" if differing else "  Outputs match.")
        all_match &= not differing
    print(f"\n{LEGEND}")
    return 0 if all_match else 1


if __name__ == "__main__":
    sys.exit(main())
