#!/usr/bin/env python3
"""Scores pairs of PyTorch models on one GPU: native, what a user could set up by hand, and libelastic.

Speeds alone are always measured without the library, which begins with an empty cache. Exits 1 if the library changed
a result.
"""

import argparse
import contextlib
import json
import os
import runpy
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

from own_mps import mps_in

HERE = Path(__file__).resolve().parent
GREEN_SMS = (32, 48, 64, 80, 96)
WARM_UP = 0.3  # seconds, without the library
PLAIN, URGENT = ("plain", "plain"), ("priority", "plain")

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("pairs", nargs="*", help="such as decode+train; default: the tenants' own list")
parser.add_argument(
    "--library", required=True, type=os.path.abspath, help="libelastic.so; ELASTIC_* variables pass through"
)
parser.add_argument("--tenants", default=str(HERE / "tenants.py"))
parser.add_argument(
    "--requests", action="store_true", help="the first tenant serves requests a third of the time, and goes first"
)
parser.add_argument(
    "--processes", action="store_true", help="a process for each tenant, under an MPS server of our own"
)
parser.add_argument("--no-mps", action="store_true", help="with --processes: time-slicing instead")
parser.add_argument("--seconds", type=float, default=6.0, help="the library gets half of them to settle")
parser.add_argument("--no-rivals", action="store_true", help="measure only the library")
parser.add_argument("--alone", action="store_true", help="time each of the pairs' tenants by itself instead")
parser.add_argument("--json")
args = parser.parse_intermixed_args()


class Worker:
    def __init__(self, names: list[str], **env: str) -> None:
        self.names = names
        self.process = subprocess.Popen(
            [sys.executable, HERE / "worker.py", args.tenants],
            env=os.environ | env,
            text=True,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        workers.append(self)


def ask(team: list[Worker], verb: str, arguments: dict[str, Any], *further: float) -> dict[str, Any]:
    lines = []
    for worker in team:
        own = {name: argument for name, argument in arguments.items() if name in worker.names}
        print(json.dumps([verb, own, *further]), file=worker.process.stdin, flush=True)
    for worker in team:
        assert worker.process.stdout
        lines.append(worker.process.stdout.readline())
    if not all(lines):
        sys.exit(f"a worker ended at {verb} {arguments}")
    return {name: answer for line in lines for name, answer in json.loads(line).items()}


def run(
    team: list[Worker], places: dict[str, str], pause: float, warm_up: float, seconds: float
) -> list[dict[str, Any]]:
    ask(team, "place", places)
    answers = ask(team, "run", dict(zip(places, (pause, 0), strict=False)), warm_up, seconds)
    return [answers[name] for name in places]


def score(
    team: list[Worker], pair: list[str], places: tuple[str, str], warm_up: float, seconds: float
) -> dict[str, Any]:
    results = run(team, dict(zip(pair, places, strict=True)), pause[pair[0]], warm_up, seconds)
    progress = [result["rate"] / alone[name]["rate"] for name, result in zip(pair, results, strict=True)]
    differs = [
        name for name, result in zip(pair, results, strict=True) if result["checksums"] != alone[name]["checksums"]
    ]
    check = {"same": not differs, "differs": differs}
    if args.requests:
        return {"tail": results[0]["p99"] / served[pair[0]]["p99"], "batch": progress[1]} | check
    return {"stp": sum(progress), "antt": sum(1 / p for p in progress) / 2} | check


def setups(pair: list[str]) -> dict[str, list[Worker]]:
    """The processes that a pair needs, apart from the one that all pairs share."""
    if not args.processes:
        return {"elastic": [Worker(pair, LD_PRELOAD=args.library)]}
    urgent = {"ELASTIC_CLASS": "latency"} if args.requests else {}
    rivals = {}
    if not args.no_rivals:
        rivals["native" if args.no_mps else "mps"] = [Worker([name], **mps) for name in pair]
    if not args.no_rivals and not args.no_mps:
        rivals["priority"] = [Worker(pair[:1], **mps), Worker(pair[1:], CUDA_MPS_CLIENT_PRIORITY="1", **mps)]
    return rivals | {
        "elastic": [
            Worker(pair[:1], LD_PRELOAD=args.library, **urgent, **mps),
            Worker(pair[1:], LD_PRELOAD=args.library, **mps),
        ]
    }


def measure(pair: list[str], teams: dict[str, list[Worker]]) -> dict[str, Any]:
    if args.processes:
        ask([worker for team in teams.values() for worker in team], "place", dict.fromkeys(pair, "plain"))
        return {
            name: score(team, pair, PLAIN, half if name == "elastic" else WARM_UP, half) for name, team in teams.items()
        }
    row = {} if args.no_rivals else measure_rivals(pair)
    return row | {"elastic": score(teams["elastic"], pair, URGENT if args.requests else PLAIN, half, half)}


def measure_rivals(pair: list[str]) -> dict[str, Any]:
    """In one process."""
    splits = [(f"only {sms}", f"without {sms}") for sms in GREEN_SMS]
    best = min(
        splits, key=lambda split: score(native, pair, split, WARM_UP / 2, half / 6)["tail" if args.requests else "antt"]
    )
    return {
        "native": score(native, pair, PLAIN, WARM_UP, half),
        "priority": score(native, pair, URGENT, WARM_UP, half),
        "green": score(native, pair, best, WARM_UP, half) | {"split": best[0]},
    }


def idle_progress(team: list[Worker], batch: str) -> float:
    """Once the requests have stopped. It takes turns with the batch alone, since a host's speed drifts."""
    turns = [[run(each, {batch: "plain"}, 0, 0.1, half / 6)[0]["rate"] for each in (team, native)] for _ in range(3)]
    return float(median(within / without for within, without in turns))


def time_alone(name: str) -> None:
    """By the fastest step of several processes that take turns, since the host's noise only ever adds time."""
    team = [Worker([name], **env) for env in ({}, {"LD_PRELOAD": args.library}) * 4]
    ask(team, "place", {name: "plain"})
    rounds = [[run([each], {name: "plain"}, 0, 0, half / 12)[0]["fastest"] for each in team] for _ in range(6)]
    fastest = [1e3 * min(turns) for turns in zip(*rounds, strict=True)]
    without, within = sorted(fastest[::2]), sorted(fastest[1::2])
    print(
        f"{name} alone takes {median(within) / median(without):.3f} times as long: "
        f"{within[0]:.2f} to {within[-1]:.2f} ms against {without[0]:.2f} to {without[-1]:.2f} ms",
        flush=True,
    )
    end(team)


def end(team: list[Worker]) -> None:
    for worker in team:
        worker.process.kill()
    for worker in team:
        worker.process.wait()


@contextlib.contextmanager
def server() -> Iterator[dict[str, str]]:
    with tempfile.TemporaryDirectory() as folder, mps_in(folder, args.processes and not args.no_mps) as env:
        os.environ.setdefault("ELASTIC_CACHE_DIR", f"{folder}/cache")
        try:
            yield env
        finally:
            end(workers)


def show(name: str, row: dict[str, Any]) -> None:
    cells = "".join(f"{column:>10} {cell[figures[0]]:.2f} / {cell[figures[1]]:.2f}" for column, cell in row.items())
    wrong = "".join(
        f"  WRONG OUTPUT ({column}: {tenant})" for column, cell in row.items() for tenant in cell.get("differs", [])
    )
    print(f"{name:18}{cells}{wrong}", flush=True)


workers: list[Worker] = []
half = args.seconds / 2
figures = ("tail", "batch") if args.requests else ("stp", "antt")
pairs = [
    pair.split("+") for pair in args.pairs or runpy.run_path(args.tenants)["REQUESTS" if args.requests else "PAIRS"]
]
table: dict[str, dict[str, Any]] = {}
with server() as mps:
    names = sorted({name for pair in pairs for name in pair})
    if args.alone:
        for name in names:
            time_alone(name)
        sys.exit()
    print("p99 over p99 alone / the batch's progress" if args.requests else "STP / ANTT")
    native = [Worker(names)]
    waiting = [setups(pair) for pair in pairs]  # started together, since importing PyTorch takes seconds
    ask(workers, "place", {})  # none is still starting
    alone = {name: run(native, {name: "plain"}, 0, 1, half / 3)[0] for name in names}
    pause = {name: 2 * args.requests / alone[name]["rate"] for name, _ in pairs}
    served = {name: run(native, {name: "plain"}, mean, WARM_UP, half)[0] for name, mean in pause.items() if mean}
    for pair, teams in zip(pairs, waiting, strict=True):
        table["+".join(pair)] = row = measure(pair, teams)
        show("+".join(pair), row)
        if args.requests:
            print(f"{'':18}p99 {1e3 * row['elastic']['tail'] * served[pair[0]]['p99']:.2f} ms; ", end="")
            print(f"with no requests the batch keeps {idle_progress(teams['elastic'], pair[1]):.3f}", flush=True)
        end([worker for team in teams.values() for worker in team])

mean = {
    column: {figure: geometric_mean(cells[column][figure] for cells in table.values()) for figure in figures}
    for column in row
}
show("geometric mean", mean)
if args.json:
    Path(args.json).write_text(json.dumps({"alone": alone, "served": served, "pairs": table, "mean": mean}))
sys.exit(not all(row["elastic"]["same"] for row in table.values()))
