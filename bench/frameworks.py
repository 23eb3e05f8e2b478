#!/usr/bin/env python3
"""Times Python frameworks without and with the library: each on one stream, then two Triton kernels on two.

The two processes of a workload take turns, so that both meet the same clocks and the same neighbours.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from importlib.util import find_spec
from pathlib import Path
from statistics import median, quantiles

WORKLOADS = {
    "torch_eager": "torch",
    "torch_compiled": "triton",
    "torch_graphs": "torch",
    "torch_loader": "torch",
    "jax": "jax",
    "cupy": "cupy",
    "numba": "numba_cuda",
    "triton": "triton",
    "triton_two_streams": "triton",
}


class Worker:
    """A process that times one round of a workload for each line that it reads."""

    def __init__(self, workload: str, library: Path | None, report: Path) -> None:
        self.report = report
        environment = os.environ | {
            "LD_PRELOAD": str(library.resolve()) if library else "",
            "ELASTIC_REPORT": f"{report}-%p",
            "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
            "TORCHINDUCTOR_COMPILE_THREADS": "1",
            "OMP_NUM_THREADS": "1",
        }
        command = [sys.executable, str(Path(__file__).with_name("framework_workloads.py")), workload]
        self.process = subprocess.Popen(
            command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def time_round(self) -> float:
        assert self.process.stdin and self.process.stdout
        print(file=self.process.stdin, flush=True)
        line = self.process.stdout.readline()
        if not line:
            sys.exit(f"{self.report.name} ended early")
        return float(line)

    def finish(self) -> Counter[str]:
        """Ends the process, and counts its launches by mode."""
        self.process.communicate()
        reports = [json.loads(path.read_text()) for path in self.report.parent.glob(f"{self.report.name}-*")]
        return sum((Counter(kernel["launches"]) for report in reports for kernel in report["kernels"]), Counter())


def compare(name: str, native: Worker, preloaded: Worker, rounds: int) -> None:
    if name == "triton_two_streams":
        # The planner needs an undisturbed while to try its plans.
        spent = 0.0
        while spent < 4:
            spent += preloaded.time_round()
    times = [(native.time_round(), preloaded.time_round()) for _ in range(rounds)]
    low, middle, high = quantiles(with_library / without for without, with_library in times)
    without_ms, with_ms = (1000 * median(column) for column in zip(*times, strict=True))
    native.finish()
    launches = dict(preloaded.finish())
    print(f"{name:20}{without_ms:10.2f}{with_ms:12.2f}{middle:8.3f} ({low:.3f}-{high:.3f})  {launches}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path)
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--rounds", type=int, default=15)
    args = parser.parse_args()
    subprocess.run(["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"], check=True)
    with tempfile.TemporaryDirectory() as folder:
        pairs = {
            name: (Worker(name, None, Path(folder, "native")), Worker(name, args.library, Path(folder, name)))
            for name in args.workloads
            if find_spec(WORKLOADS[name])
        }
        # Nothing is timed until every process has started and compiled its kernels.
        for pair in pairs.values():
            for worker in pair:
                worker.time_round()
        print(f"{'workload':20}{'native ms':>10}{'library ms':>12}   ratio (quartiles)     launches")
        for name, pair in pairs.items():
            compare(name, *pair, args.rounds)


if __name__ == "__main__":
    main()
