#!/usr/bin/env python3
"""Builds one kernel in many ways, and runs each natively, under auto and under fixed. Exits 77 without a GPU."""

import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

from against_native import Case, main

SOURCES = Path(__file__).resolve().parent / "flavours"
NVCC = shutil.which(os.environ.get("CUDACXX", "nvcc"))
FLAGS = {
    "plain": "",
    "rdc": "-rdc=true -DSEPARATE callee.cu",
    "debug": "-G",
    "lineinfo": "-lineinfo",
    "fast-math": "--use_fast_math",
    "shared-runtime": "-cudart shared",
    "per-thread": "--default-stream per-thread",
    "no-fmad": "-fmad=false",
}
# Arguments of jit.cpp.
ROUTES = {
    "nvrtc": "nvrtc",
    "nvrtc-no-fmad": "nvrtc --fmad=false",
    "nvrtc-debug": "nvrtc -G",
    "nvrtc-O0": "nvrtc -Xptxas -O0",
    "driver-jit": "driver-jit",
    "driver-jit-O0": "driver-jit -O0",
    "driver-jit-debug": "driver-jit -g",
    "driver-linker": "driver-linker",
    "driver-linker-O0": "driver-linker -O0",
    "nvjitlink": "nvjitlink",
    "nvjitlink-no-fmad": "nvjitlink -Xptxas=--fmad=false",
    "nvjitlink-cubins": "nvjitlink-cubins",
    "nvjitlink-lto": "nvjitlink-lto",
    "listed-function": "listed-function",
    "listed-kernel": "listed-kernel",
    "module-of-function": "module-of-function",
    "required-block": "required-block",
}
building_jit = threading.Lock()


def architecture() -> str:
    query = ["nvidia-smi", "--id=0", "--query-gpu=compute_cap", "--format=csv,noheader"]
    return "sm_" + subprocess.check_output(query, text=True).strip().replace(".", "")


def build(nvcc: str, program: Path, arguments: str) -> None:
    libraries = Path(nvcc).resolve().parent.parent / "lib64"
    flags = [f"-arch={architecture()}", f"-Xlinker=-rpath={libraries}", f"-L{libraries}/stubs"]
    subprocess.run([nvcc, *flags, *arguments.split(), "-o", program], cwd=SOURCES, check=True)


def prepare(name: str, folder: Path) -> Case | None:
    if NVCC is None:
        return None
    if name in FLAGS:
        build(NVCC, folder / name, f"program.cu {FLAGS[name]}")
        return Case(name, [folder / name], loops=["rounds"])
    with building_jit:
        if not (folder / "jit").exists():
            build(NVCC, folder / "jit", "jit.cpp -cudart none -lcuda -lnvrtc -lnvJitLink")
    command: list[str | Path] = [folder / "jit", SOURCES, *ROUTES[name].split()]
    is_closed = name == "nvjitlink-lto" and architecture() != "sm_90"
    return Case(name, command, closed=["rounds"]) if is_closed else Case(name, command, loops=["rounds"])


if __name__ == "__main__":
    sys.exit(main(__doc__, [*FLAGS, *ROUTES], prepare))
