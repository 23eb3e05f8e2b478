#!/usr/bin/env python3
"""Runs a program's self-checking cases under the library's settings. Exits 77 where there is no GPU."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from against_native import SKIPPED, has_gpu

SETTINGS = {
    "linked": {},
    "none": {},
    "auto": {},
    "off": {"POLICY": "off"},
    "fixed": {"POLICY": "fixed"},
    "equal": {"POLICY": "equal"},
    "fixed-1": {"POLICY": "fixed", "WORKERS": "1"},
    "fixed-61": {"POLICY": "fixed", "WORKERS": "61"},
    "fixed-1000": {"POLICY": "fixed", "WORKERS": "1000"},
    "slice": {"POLICY": "fixed", "WORKERS": "1000", "MODE": "slice"},
    "ptx": {"POLICY": "fixed", "WORKERS": "1000", "ROUTE": "ptx"},
    "resized": {"POLICY": "fixed", "WORKERS": "1000", "BLOCK_THREADS": "96"},
    "partition": {"POLICY": "fixed", "WORKERS": "16", "MODE": "partition"},
    "priority": {"POLICY": "fixed", "MODE": "priority"},
    "limited": {"COMPUTE_LIMIT": "50%", "MEMORY_LIMIT": "50%"},
}

# A case that passes because nothing was rewritten proves nothing: these must show launches in the mode.
LOOPS = {"grid_3d", "shared_reuse", "ids_in_callee", "module_state", "managed_and_constant_state"}
LOOPS |= {"ticket_per_thread", "ticket_per_block", "converge_own_row", "converge_own_word", "probe_one_lap"}
LOOPS |= {"volatile_shared_bound"}
SLICES = {"return_before_barrier", "return_before_vote", "clusters"}
CONFINED = LOOPS | {"return_before_barrier", "default_stream_order", "device_reset", "reset_after_competition"}
WAITING = {"graph_beside_a_waiting_kernel", "graph_with_native_parts"}
COMPETE = {"two_streams", "per_thread_streams", "graph_replays_compete", "graph_branches"}
# Its streams launch in bursts, whose last launches have no mark.
COMPETE |= {"long_kernel_beside_a_rival_that_comes_and_goes"}


def expected_mode(case: str, setting: str) -> str | None:
    if setting in ("linked", "none", "auto", "off", "equal", "limited"):
        return "loop" if case in COMPETE and setting == "equal" else None
    if setting in ("partition", "priority"):
        return setting if case in CONFINED or (case.startswith("graph_") and case not in WAITING) else None
    if case.startswith("graph_"):
        return None if setting == "slice" else "loop"
    if case == "return_before_vote" and setting != "slice":
        # In machine code its vote waits for no lane.
        return "slice" if setting == "ptx" else "loop"
    if case in SLICES or (case in LOOPS and setting == "slice"):
        return "slice"
    return "loop" if case in LOOPS else None


def run_case(args: argparse.Namespace, case: str, setting: str) -> str | None:
    """Returns what went wrong, or nothing."""
    with tempfile.TemporaryDirectory() as folder:
        options = SETTINGS[setting] | ({} if setting == "none" else {"REPORT": f"{folder}/%p.json"})
        environment = os.environ | {f"ELASTIC_{name}": value for name, value in options.items()}
        if setting != "linked":
            environment["LD_PRELOAD"] = str(args.library.resolve())
        command = ["timeout", "--kill-after=2", str(args.timeout), args.program, case]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        kernels = [kernel for path in Path(folder).iterdir() for kernel in json.loads(path.read_text())["kernels"]]
    if done.returncode == SKIPPED:
        return None
    if done.returncode != 0 or done.stderr:
        return f"exit {done.returncode}: {done.stdout[-300:]}{done.stderr[-600:]}"
    mode = expected_mode(case, setting)
    if mode and not any(kernel["launches"][mode] for kernel in kernels):
        return f"no {mode} launch: {[(kernel['name'], kernel['reason']) for kernel in kernels]}"
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path)
    parser.add_argument("program")
    parser.add_argument("--settings", nargs="+", choices=SETTINGS, default=list(SETTINGS))
    parser.add_argument("--cases", nargs="+")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--timeout", type=int, default=60)
    args = parser.parse_args()
    if not has_gpu():
        print("no GPU")
        return SKIPPED
    cases = args.cases or subprocess.check_output([args.program], text=True).split()
    runs = [(case, setting) for setting in args.settings for case in cases]
    failed = 0
    with ThreadPoolExecutor(args.jobs) as pool:
        for (case, setting), problem in zip(runs, pool.map(lambda run: run_case(args, *run), runs), strict=True):
            print(f"{case} under {setting}: {problem or 'passed'}", flush=True)
            failed += bool(problem)
    print(f"{Path(args.program).name}: {len(runs) - failed} of {len(runs)} runs passed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
