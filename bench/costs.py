#!/usr/bin/env python3
"""Times each workload of costs.cu without and with the library, in turns. Each begins with an empty cache."""

import argparse
import os
import sys
import tempfile
from pathlib import Path
from statistics import median

from measuring import BenchError, Setting, output_of
from run import ROOT, positive

TIMEOUT_SECONDS = 30


def measure(args: argparse.Namespace) -> None:
    program = str(args.build / "bin/bench/costs")
    settings = Setting(), Setting(args.build / "lib/libelastic.so")
    for name in args.names or output_of([program], Setting(), TIMEOUT_SECONDS).split():
        with tempfile.TemporaryDirectory() as cache:
            os.environ["ELASTIC_CACHE_DIR"] = cache
            runs = [
                [float(output_of([program, name], setting, TIMEOUT_SECONDS).split()[-1]) for setting in settings]
                for _ in range(args.repeats)
            ]
        native, elastic = (median(column) for column in zip(*runs, strict=True))
        ratios = f"{runs[0][1] / native:.2f} times that at first, and {elastic / native:.2f} in the median"
        print(f"{name:38} native {1e3 * native:7.2f} ms; with the library {ratios}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="default: all")
    parser.add_argument("--repeats", type=positive(int), default=3, help="default: 3")
    parser.add_argument("--build", type=lambda text: Path(text).absolute(), default=ROOT / "build")
    try:
        measure(parser.parse_args())
    except BenchError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
