#!/usr/bin/env python3
# mypy: disable-error-code="import-not-found, import-untyped"
"""Draws two runs of `samples/two_models.py --requests --json FILE`. It needs matplotlib."""

import argparse
import json
from pathlib import Path
from statistics import mean

import matplotlib

matplotlib.use("svg")
from matplotlib import pyplot

parser = argparse.ArgumentParser(description=__doc__)
for name in ("without_library", "with_library", "picture"):
    parser.add_argument(name, type=Path)
paths = parser.parse_args()
native, elastic = (json.loads(path.read_text()) for path in (paths.without_library, paths.with_library))
cases = {"alone": native["alone"], "priority": native["together"], "libelastic": elastic["together"]}

pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "libelastic"})
picture, (serving, training) = pyplot.subplots(1, 2, figsize=(9, 3.2), width_ratios=(5, 2), layout="constrained")
for name, case in cases.items():
    times = sorted(case["serving"])
    serving.plot([times[len(times) * percent // 100] for percent in range(100)], range(100), label=name)
    training.bar_label(training.bar(name, mean(native["alone"]["training"]) / mean(case["training"])), fmt="%.2f")
serving.set(xlabel="a request's latency in ms", ylabel="percentile", xlim=(0, None))
serving.legend(loc="lower right")
training.set(ylabel="training's speed", ylim=(0, 1.1))
picture.suptitle(f"A model server beside training, on the {native['gpu']}")
picture.savefig(paths.picture, metadata={"Date": None, "Creator": None})
