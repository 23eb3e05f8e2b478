#!/usr/bin/env python3
"""Measures ensembles of OpenMM simulations under plain MPS, under NVIDIA's advice for it, and under each policy.

Needs `pip install openmm[cuda13]`. Exits 1 if a simulation fails, or its positions differ from the first one's.
"""

import argparse
import subprocess
import sys
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

from measuring import FIGURE, BenchError, Setting
from processes import running_mps
from processes_comparison import environment_of
from processes_programs import Environment, Outcome, Process, Program
from run import POLICIES, ROOT, positive

MEMBER = [sys.executable, str(ROOT / "bench/ensemble_member.py")]
RIVALS = ("mps", "advice")


def run_ensemble(program: Program, size: int, environment: Environment, timeout: float) -> list[Outcome]:
    with ExitStack() as stack:
        members = [stack.enter_context(closing(Process(program, environment, timeout, True))) for _ in range(size)]
        for member in members:
            member.first_line()
        for member in members:
            member.ask_to_end()
        return [member.outcome() for member in members]


def measure(args: argparse.Namespace, folder: str, pipes: Path) -> bool:
    program = Program("a simulation", [*MEMBER, folder, str(args.warm_up), str(args.seconds)])
    checksums: list[tuple[str, ...]] = []
    for size in args.sizes:
        for name in args.settings:
            setting = Setting() if name in RIVALS else Setting(args.build / "lib/libelastic.so", name)
            percentage = min(100, 200 // size) if name == "advice" else None
            outcomes = run_ensemble(program, size, environment_of(setting, pipes, percentage), args.timeout)
            speed = sum(float(FIGURE.findall(outcome.output)[0][1]) for outcome in outcomes)
            own = [] if name == "advice" else [outcome.checksums for outcome in outcomes]
            checksums += own
            note = "" if all(each == checksums[0] for each in own) else ", WRONG OUTPUT"
            print(f"{size} under {name}: {speed:.0f} steps/s in all{note}", flush=True)
    return len(set(checksums)) <= 1


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--system", default="membrane", choices=("villin", "membrane"), help="default: membrane")
    add("--sizes", nargs="+", default=[1, 2, 4, 8], type=positive(int), help="processes (default: 1 2 4 8)")
    add("--settings", nargs="+", default=[*RIVALS, "auto"], choices=(*RIVALS, *POLICIES, "off", "fixed"))
    add("--seconds", type=positive(float), default=2.0, help="of a measurement (default: 2)")
    add("--warm-up", type=positive(float), default=3.0, help="seconds before each (default: 3)")
    add("--timeout", type=positive(float), default=120, help="seconds for one simulation (default: 120)")
    add("--build", type=lambda text: Path(text).absolute(), default=ROOT / "build")
    args = parser.parse_args()
    try:
        with tempfile.TemporaryDirectory() as folder, running_mps(args.build / "bin/elastic") as pipes:
            subprocess.run([*MEMBER, folder, "build", args.system], check=True)
            return 0 if measure(args, folder, pipes) else 1
    except (BenchError, OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    sys.exit(main())
