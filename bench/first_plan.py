#!/usr/bin/env python3
"""Compares the staged search with the full one on pairs of tenants, each in a process of its own that knows no plan."""

import argparse
import itertools
import json
import os
import re
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, geometric_mean, median
from typing import Any

from measuring import BenchError, Setting, Tenants

MEASURED_SECONDS = 0.1
# Long enough for each search, and too short for the staged one's second stage.
WARM_UP_SECONDS = {"staged": 0.3, "full": 0.5}


@dataclass(frozen=True)
class Search:
    milliseconds: float  # from when both streams have launched
    milliseconds_of_trials: float
    trials: int
    first_gain: float  # the first plan's STP over native's, in their trials
    last_gain: float  # the same for the plan that it settles on


def search_in(timeline: Any) -> Search | None:
    """None if it made no trial, or did not end."""
    decisions = timeline["decisions"]
    settled = next((each for each in decisions if each["what"].startswith("settled on ")), None)
    trials = [
        each for each in decisions if each["what"].startswith("tried ") and settled and each["us"] <= settled["us"]
    ]
    if settled is None or len(trials) < 2:
        return None
    throughputs = [sum(map(int, re.findall(r"(\d+)%", each["why"]))) for each in trials]
    by_plan = {each["what"].removeprefix("tried "): value for each, value in zip(trials, throughputs, strict=True)}
    met = max(min(span[3] for span in timeline["spans"] if span[0] == stream) for stream in settled["streams"])
    return Search(
        milliseconds=(settled["us"] - met) / 1000,
        milliseconds_of_trials=(settled["us"] - trials[0]["us"]) / 1000,
        trials=len(trials),
        first_gain=throughputs[1] / throughputs[0],
        last_gain=by_plan[settled["what"].removeprefix("settled on ")] / throughputs[0],
    )


def compare(build: Path, pairs: list[str], suite: str, report: Path) -> None:
    tenants = Tenants([str(build / "bin/bench/tenants")])
    pairs = pairs or ["+".join(pair) for pair in itertools.combinations(tenants.suites()[suite], 2)]
    names = sorted({name for pair in pairs for name in pair.split("+")})
    alone = {name: speeds[0] for name, speeds in tenants.run(names, Setting(), 0.2, MEASURED_SECONDS).items()}
    # Compiles every kernel, so that neither search does.
    tenants.run(["+".join(names)], Setting(build / "lib/libelastic.so", "fixed"), 0, 0)
    os.environ.update(ELASTIC_PLANS="fresh", ELASTIC_REPORT=str(report))
    rows: list[dict[str, tuple[Search, float]]] = []
    for pair in pairs:
        row = {}
        for kind, warm_up in WARM_UP_SECONDS.items():
            os.environ["ELASTIC_SEARCH"] = kind
            speeds = tenants.run([pair], Setting(build / "lib/libelastic.so"), warm_up, MEASURED_SECONDS)[pair]
            both = list(zip(speeds, (alone[name] for name in pair.split("+")), strict=True))
            if any(speed.checksum != own.checksum for speed, own in both):
                raise BenchError(f"the output of {pair} differs")
            throughput = sum(speed.steps_per_second / own.steps_per_second for speed, own in both)
            search = search_in(json.loads(report.read_text())["timeline"])
            print(f"{pair}, {kind}: STP {throughput:.3f}, {search or 'no search ended'}", file=sys.stderr, flush=True)
            if search:
                row[kind] = search, throughput
        if row.keys() == WARM_UP_SECONDS.keys():
            rows.append(row)
    if not rows:
        raise BenchError("no pair ended both searches")
    summarise(rows, len(pairs))


def summarise(rows: list[dict[str, tuple[Search, float]]], pairs: int) -> None:
    print(f"{len(rows)} of {pairs} pairs ended both searches.")
    for kind in WARM_UP_SECONDS:
        searches = [row[kind][0] for row in rows]
        print(
            f"{kind}: settled after {fmean(each.milliseconds for each in searches):.0f} ms"
            f" (median {median(each.milliseconds for each in searches):.0f}),"
            f" {fmean(each.milliseconds_of_trials for each in searches):.0f} ms of them after the first trial;"
            f" {fmean(each.trials for each in searches):.1f} trials;"
            f" STP {geometric_mean(row[kind][1] for row in rows):.3f}"
        )
    reached = fmean(min(1, row["staged"][0].first_gain / row["full"][0].last_gain) for row in rows)
    print(f"The first plan has {reached:.1%} of the full search's STP.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", nargs="*", metavar="A+B", help="default: all pairs of the suite")
    parser.add_argument("--suite", choices=["applications", "synthetic", "unseen"], default="applications")
    parser.add_argument("--build", type=lambda text: Path(text).absolute(), default=Path(__file__).parents[1] / "build")
    args = parser.parse_args()
    try:
        with tempfile.TemporaryDirectory() as folder:
            compare(args.build, args.pairs, args.suite, Path(folder) / "report.json")
    except (BenchError, OSError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
