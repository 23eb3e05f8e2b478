"""Compares the bits of generated floating-point kernels, native against each mode. Exits 77 where there is no GPU."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from textwrap import wrap

from generate import name_of, source_of
from launch import STEPS, Driver, seeds_of

SKIPPED = 77
LEAST_ELASTIC = 0.95
MODULE_KERNELS = 125
FLAVOURS = {
    "plain": "-fatbin -arch=sm_{}",
    "fast_math": "-fatbin -arch=sm_{} --use_fast_math",
    "rdc": "-shared -Xcompiler=-fPIC -arch=sm_{} -rdc=true",
    "ptx": "-fatbin -gencode=arch=compute_{0},code=compute_{0}",
}
MIX = ["plain", "fast_math", "plain", "rdc", "plain", "ptx", "plain", "fast_math"]

FIXED = {"POLICY": "fixed", "WORKERS": "61"}
# The settings of each process, by the modes that it runs. Making a context takes longer than running a module.
PROCESSES = {
    ("native",): {},
    ("partition",): FIXED | {"MODE": "partition", "WORKERS": "16"},
    ("loop", "graph"): FIXED | {"MODE": "loop"},
    ("slice",): FIXED | {"MODE": "slice"},
    ("resized",): FIXED | {"MODE": "loop", "BLOCK_THREADS": "96"},
}
COMPILING = [("loop", "graph"), ("slice",), ("resized",)]
MODES = [mode for modes in PROCESSES for mode in modes if mode != "native"]


def build(folder: Path, flavour: str, seeds: range, architecture: int) -> Path:
    source = folder / f"{flavour}-{seeds.start}-{seeds.stop}.cu"
    module = source.with_suffix(".so" if flavour == "rdc" else ".fatbin")
    # Only the runtime loads linked code together with the PTX of its parts.
    lookup = f"""extern "C" cudaFunction_t function_of(int index) {{
      const void* kernels[] = {{{", ".join(f"(void*){name_of(seed)}" for seed in seeds)}}};
      cudaFunction_t function = nullptr;
      cudaGetFuncBySymbol(&function, kernels[index]);
      return function;
    }}"""
    source.write_text(source_of(seeds) + (lookup if flavour == "rdc" else ""))
    flags = FLAVOURS[flavour].format(architecture).split()
    subprocess.run([os.environ.get("CUDACXX", "nvcc"), "-w", *flags, source, "-o", module], check=True)
    return module


def first_difference(native: str, other: str) -> str:
    for words in zip(wrap(native, 16), wrap(other, 16), strict=True):
        if words[0] != words[1]:
            return " became ".join(bytes.fromhex(word)[::-1].hex() for word in words)
    return "not among the samples"


class Comparison:
    def __init__(self, library: Path, folder: Path, deadline: float) -> None:
        self.library, self.folder, self.deadline = library, folder, deadline
        self.bits: dict[tuple[str, int], dict[str, str]] = {}
        self.why_native: dict[tuple[str, str], str | None] = {}
        self.failures: list[str] = []

    def run(self, modes: tuple[str, ...], modules: Sequence[Path]) -> None:
        report = self.folder / f"{modes[0]}-{modules[0].stem}.json"
        settings = PROCESSES[modes] | {"REPORT": str(report), "TIMELINE": "off", "CACHE_DIR": f"{self.folder}/cache"}
        environment = os.environ | {f"ELASTIC_{name}": value for name, value in settings.items()}
        environment["LD_PRELOAD"] = str(self.library) if PROCESSES[modes] else ""
        environment["CUDA_CACHE_PATH"] = f"{self.folder}/driver_cache"
        limit = ["timeout", "--kill-after=2", f"{max(self.deadline - time.monotonic(), 0.01):.2f}"]
        command = [*limit, sys.executable, "-B", Path(__file__).with_name("launch.py"), *modules, "--modes", *modes]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)  # type: ignore[arg-type]
        if done.returncode != 0:
            self.failures.append(f"{modes[0]} {modules[0].stem}: exit {done.returncode}: {done.stderr[-300:]}")
        for line in done.stdout.split("\n")[:-1]:
            bits = json.loads(line)
            self.bits[bits["mode"], bits["seed"]] = bits
        for kernel in json.loads(report.read_text())["kernels"] if report.exists() else []:
            is_elastic = kernel["launches"][settings["MODE"]] == len(modes) * len(STEPS)
            for mode in modes:
                self.why_native[mode, kernel["name"]] = None if is_elastic else f"{kernel['reason']}"

    def run_compiling(self, module: Path) -> None:
        """In turn, so that each process finds the kernels' rounding in the cache."""
        for modes in COMPILING:
            self.run(modes, [module])

    def judge(self, mode: str, modules: Sequence[Path], details: list[str]) -> bool:
        counts: Counter[str] = Counter()
        reasons: Counter[str] = Counter()
        for module in modules:
            for seed in seeds_of(module):
                native, other = self.bits.get(("native", seed)), self.bits.get((mode, seed))
                counts["all"] += 1
                if native is None or other is None:
                    continue
                counts["compared"] += 1
                if native["digest"] != other["digest"]:
                    counts["differ"] += 1
                    difference = first_difference(native["samples"], other["samples"])
                    details.append(f"differs: seed {seed}, {mode}, {module.stem}: {difference}")
                if (reason := self.why_native.get((mode, name_of(seed)), "not in the report")) is not None:
                    reasons[reason] += 1
                    details.append(f"native: seed {seed}, {mode}, {module.stem}: {reason}")
        elastic = (counts["compared"] - reasons.total()) / counts["all"]
        print(f"{mode}: {counts['compared']} of {counts['all']} compared, {counts['differ']} differ,", end=" ")
        print(f"{elastic:.1%} elastic", *(f"\n    {count} native: {why}" for why, count in reasons.most_common(3)))
        return counts["compared"] == counts["all"] and not counts["differ"] and elastic >= LEAST_ELASTIC

    def has_computed(self) -> bool:
        """Kernels that wrote nothing, or only infinities, would agree in any mode."""
        digests = [bits["digest"] for (mode, _), bits in self.bits.items() if mode == "native"]
        print(f"native: {len(set(digests))} different results from {len(digests)} kernels")
        return len(set(digests)) > len(digests) * 0.9


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path)
    parser.add_argument("--kernels", type=int, default=2000)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--flavours", nargs="+", choices=FLAVOURS, default=MIX, help="dealt to the modules in turn")
    parser.add_argument("--timeout", type=int, default=1500, help="seconds, after which what has run is judged")
    parser.add_argument("--details", type=Path, default="rounding.txt", help="gets the seeds that differ or run native")
    args = parser.parse_args()
    start = time.monotonic()
    try:
        architecture = Driver().architecture()
    except (OSError, RuntimeError):
        print("skipped: no GPU")
        return SKIPPED

    seeds = range(args.first_seed, args.first_seed + args.kernels)
    parts = [seeds[first : first + MODULE_KERNELS] for first in range(0, len(seeds), MODULE_KERNELS)]
    cores = len(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(cores) as pool, ThreadPoolExecutor() as beside:
        flavours = [args.flavours[index % len(args.flavours)] for index in range(len(parts))]
        modules = list(
            pool.map(lambda flavour, part: build(Path(folder), flavour, part, architecture), flavours, parts)
        )
        print(f"built {len(modules)} modules in {time.monotonic() - start:.0f} s", flush=True)
        comparison = Comparison(args.library.resolve(), Path(folder), start + args.timeout)
        runs = [beside.submit(comparison.run, modes, modules) for modes in PROCESSES if modes not in COMPILING]
        runs += [pool.submit(comparison.run_compiling, module) for module in modules]
        for run in runs:
            run.result()

    details = list(comparison.failures)
    verdicts = [comparison.has_computed(), *(comparison.judge(mode, modules, details) for mode in MODES)]
    args.details.write_text("".join(f"{line}\n" for line in sorted(details)))
    passed = all(verdicts) and not comparison.failures
    print(*comparison.failures[:3], "passed" if passed else "FAILED", sep="\n", end=" ")
    print(f"in {time.monotonic() - start:.0f} s; see {args.details}")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
