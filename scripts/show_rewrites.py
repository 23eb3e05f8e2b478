#!/usr/bin/env python3
"""Extracts a program's kernels, rewrites each in every mode it allows and assembles the result. Needs no GPU."""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

REWRITTEN_MODES = ("loop", "slice")


def output_of(*command: str | Path, show: bool = True) -> str:
    line = shlex.join(os.path.relpath(word) if isinstance(word, Path) else word for word in command)
    if show:
        print(f"$ {line}", flush=True)
    try:
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    except OSError as error:
        sys.exit(f"error: {line}: {error.strerror}")
    if done.returncode != 0:
        sys.exit(f"{done.stderr}error: {line} ended with status {done.returncode}")
    return done.stdout


def rewrite_and_assemble(elastic: Path, program: Path, kernel: str, mode: str, ptx_file: Path) -> None:
    ptx = output_of(elastic, "rewrite", program, "--kernel", kernel, "--mode", mode)
    ptx_file.write_text(ptx)
    target = re.search(r"^\s*\.target\s+(sm_\w+)", ptx, re.MULTILINE)
    if not target:
        sys.exit(f"error: {ptx_file} names no target")
    cubin = ptx_file.with_suffix(".cubin")
    output_of("ptxas", f"-arch={target[1]}", ptx_file, "-o", cubin)
    print(f"  {mode}: {len(ptx.splitlines())} lines of PTX assembled into {cubin.stat().st_size} bytes\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("elastic", type=Path, help="the command-line tool")
    parser.add_argument("program", type=Path, help="a CUDA program that carries PTX")
    parser.add_argument("folder", type=Path, help="where the rewritten kernels go")
    arguments = parser.parse_args()
    elastic = arguments.elastic.resolve()
    arguments.folder.mkdir(parents=True, exist_ok=True)

    print()
    print(output_of(elastic, "inspect", arguments.program))
    kernels = json.loads(output_of(elastic, "inspect", "--json", arguments.program, show=False))["kernels"]
    rewrites = [(kernel["name"], mode) for kernel in kernels for mode in REWRITTEN_MODES if mode in kernel["modes"]]
    if not rewrites:
        sys.exit(f"error: no kernel of {arguments.program} can be rewritten")
    for number, (kernel, mode) in enumerate(rewrites, start=1):
        rewrite_and_assemble(elastic, arguments.program, kernel, mode, arguments.folder / f"{number}-{mode}.ptx")


if __name__ == "__main__":
    main()
