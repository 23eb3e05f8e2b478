#!/usr/bin/env python3
"""Makes the recordings of tests/plan/recordings again, on a GPU. That is due whenever the planner decides otherwise."""

import argparse
import lzma
import os
import shlex
import subprocess
import tempfile
from pathlib import Path

PROCESSES = "(sleep 1.2 | bench/processes_tenant fma) & sleep 1.2 | bench/processes_tenant triad; wait"

# They run in this order, with one cache.
RUNS = {
    "compiled": ({}, "bench/tenants 0 0.5 fma+triad"),
    "remembered": ({}, "bench/tenants 0 0.2 fma+triad"),
    "full_search": ({"ELASTIC_SEARCH": "full"}, "bench/tenants 0 0.6 fma+gather"),
    "closed_kernel": ({}, "bench/tenants 0 0.5 gemm+triad"),
    "brief_launches": ({}, "bench/tenants 0 0.3 brief+fma"),
    "long_launches": ({}, "bench/tenants 0 0.9 hubs+fma"),
    "four_streams": ({}, "bench/tenants 0 1.5 fma+dfma+triad+gather"),
    "one_thread": ({}, "bench/tenants 0 0.8 pipeline"),
    "formula": ({"ELASTIC_POLICY": "equal"}, "bench/tenants 0 0.2 fma+triad"),
    "latency": ({}, "samples/service_and_batch 0.5"),
    "graphs": ({}, "bench/graph_replay 0.5"),
    "processes": ({}, f"./elastic run --share --quiet -- sh -c {shlex.quote(PROCESSES)}"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=lambda text: Path(text).absolute())
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[1] / "plan/recordings")
    args = parser.parse_args()
    args.out.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        for name, (settings, command) in RUNS.items():
            environment = os.environ | settings | {"ELASTIC_CACHE_DIR": f"{folder}/cache"}
            environment["ELASTIC_RECORD"] = f"{folder}/{name}.%p"
            if not command.startswith("./elastic"):
                environment["LD_PRELOAD"] = str(args.build / "lib/libelastic.so")
            words = shlex.split(command)
            subprocess.run(words, cwd=args.build / "bin", env=environment, stdout=subprocess.DEVNULL, check=True)
            # Of several processes, the one that led has most to tell.
            lines = max((path.read_bytes() for path in Path(folder).glob(f"{name}.*")), key=len)
            (args.out / f"{name}.jsonl.xz").write_bytes(lzma.compress(lines, preset=2))


if __name__ == "__main__":
    main()
