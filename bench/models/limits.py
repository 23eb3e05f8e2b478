#!/usr/bin/env python3
"""Measures how well ELASTIC_COMPUTE_LIMIT holds: for a tenant alone, beside a greedy neighbour, and for eight equals.

Each figure is a speed over that tenant's speed alone and without the library.
"""

import argparse
import bisect
import contextlib
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from own_mps import mps_in

TENANTS = ("arithmetic", "cublas", "graph", "train")
NEIGHBOURS = (("cublas", "arithmetic"), ("bandwidth", "bandwidth"))
SHARES = (0.25, 0.5, 0.75, 1.0)
EQUALS = 8

Worker = subprocess.Popen[str]


def run(work: list[tuple[Worker, str]], seconds: float) -> list[list[float]]:
    """Side by side. The times at which each one's steps ended."""
    for worker, tenant in work:
        print(json.dumps([tenant, seconds]), file=worker.stdin, flush=True)
    return [json.loads(worker.stdout.readline()) for worker, _ in work if worker.stdout]


def speed(ends: list[float], start: float, end: float) -> float:
    def steps_until(time: float) -> float:
        after = min(bisect.bisect_right(ends, time), len(ends) - 1)
        return after + (time - ends[after]) / (ends[after] - ends[after - 1])

    return (steps_until(end) - steps_until(start)) / (end - start)


class Bench:
    def __init__(self, library: str, seconds: float, stack: contextlib.ExitStack, variables: dict[str, str]) -> None:
        self.library, self.seconds, self.stack, self.variables = library, seconds, stack, variables
        # Started together, since importing PyTorch takes seconds.
        self.native = self.start(None)
        self.limited = {share: self.start(share) for share in SHARES}
        self.equals = [self.start(1 / EQUALS) for _ in range(EQUALS)]

    def start(self, share: float | None) -> Worker:
        limit = {} if share is None else {"LD_PRELOAD": self.library, "ELASTIC_COMPUTE_LIMIT": str(share)}
        command = [sys.executable, str(Path(__file__).with_name("limit_worker.py"))]
        pipe, variables = subprocess.PIPE, os.environ | self.variables | limit
        return self.stack.enter_context(subprocess.Popen(command, env=variables, text=True, stdin=pipe, stdout=pipe))

    def measure(self, work: list[tuple[Worker, str]], seconds: float) -> list[list[float]]:
        run(work, 0)
        return run(work, seconds)

    def speeds(self, work: list[tuple[Worker, str]], seconds: float = 0) -> list[float]:
        seconds = seconds or self.seconds
        return [speed(ends, 0.2, seconds - 0.2) for ends in self.measure(work, seconds)]

    def alone(self) -> Iterator[str]:
        for tenant in TENANTS:
            run([(worker, tenant) for worker in (self.native, *self.limited.values())], 0)
            [whole] = self.speeds([(self.native, tenant)])
            for share, worker in self.limited.items():
                [ends] = self.measure([(worker, tenant)], self.seconds)
                parts = [speed(ends, at / 20, at / 20 + 1) / whole for at in range(int(20 * (self.seconds - 1)))]
                yield f"{tenant} at {share:.0%}: {min(parts):.3f} to {max(parts):.3f} over any second"

    def shared(self) -> Iterator[str]:
        for tenant, neighbour in NEIGHBOURS:
            [whole] = self.speeds([(self.native, tenant)])
            kept, _ = self.speeds([(self.native, tenant), (self.limited[0.25], neighbour)])
            yield f"{tenant} beside {neighbour} at 25%: {kept / whole:.3f}"
            kept, _ = self.speeds([(self.limited[0.75], tenant), (self.limited[0.25], neighbour)])
            yield f"the same, itself at 75%: {kept / whole:.3f}"
        [whole] = self.speeds([(self.native, "cublas")])
        # Each has only about a dozen turns in a second.
        speeds = self.speeds([(worker, "cublas") for worker in self.equals], 3 * self.seconds)
        yield f"{EQUALS} equals: {min(speeds) / whole:.3f} to {max(speeds) / whole:.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--library", required=True, type=os.path.abspath, help="libelastic.so")
    parser.add_argument("--mps", action="store_true", help="under an MPS server of our own")
    parser.add_argument("--only", choices=("alone", "shared"))
    parser.add_argument("--seconds", type=float, default=2.0, help="of each measurement; more than 1")
    options = parser.parse_args()
    with contextlib.ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        variables = stack.enter_context(mps_in(folder, options.mps))
        bench = Bench(options.library, options.seconds, stack, variables)
        for name, part in (("alone", bench.alone), ("shared", bench.shared)):
            for line in part() if options.only in (None, name) else ():
                print(line, flush=True)


if __name__ == "__main__":
    main()
