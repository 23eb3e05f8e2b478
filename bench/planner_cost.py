#!/usr/bin/env python3
"""Runs a command with the library, and prints how much of a core its planner used in each half second."""

import argparse
import subprocess
import sys
import time
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from measuring import Setting

INTERVAL = 0.5


def planners_seconds(process: int) -> float:
    with suppress(OSError):
        for thread in Path(f"/proc/{process}/task").iterdir():
            if (thread / "comm").read_text().strip() == "elastic-plan":
                return int((thread / "schedstat").read_text().split()[0]) / 1e9
    return 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path)
    parser.add_argument("command", nargs="+")
    args = parser.parse_args()
    try:
        process = subprocess.Popen(args.command, env=Setting(args.library).environment())
    except OSError as error:
        sys.exit(f"error: {args.command[0]} could not start: {error.strerror}")
    used = [0.0]
    while process.poll() is None:
        time.sleep(INTERVAL)
        used.append(planners_seconds(process.pid))
    parts = [f"{100 * (after - before) / INTERVAL:.1f}" for before, after in pairwise(used[:-1]) if after >= before]
    print("planner, % of a core:", *parts)
    return process.returncode


if __name__ == "__main__":
    sys.exit(main())
