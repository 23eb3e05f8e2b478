#!/usr/bin/env python3
# mypy: disable-error-code="import-not-found, import-untyped"
"""Draws the results of bench/run.py, a picture for each suite of tenants, beside the JSON file. It needs matplotlib."""

import argparse
import sys
from pathlib import Path
from statistics import median

from results import Results, Workload, settings_of

TITLES = {"STP": "throughput (STP): higher is better", "ANTT": "mean slowdown (ANTT): lower is better"}
MARKERS = "osD^v<>PX"


def draw_suite(workloads: dict[str, Workload], title: str, path: Path) -> None:
    import matplotlib

    matplotlib.use("svg")
    from matplotlib import pyplot, ticker

    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "libelastic", "text.parse_math": False})
    picture, panels = pyplot.subplots(1, 2, sharey=True, figsize=(10, 1.6 + 0.3 * len(workloads)), layout="constrained")
    for panel, (figure, heading) in zip(panels, TITLES.items(), strict=True):
        for index, setting in enumerate(settings_of(workloads)):
            found = [each.samples.get(setting, {}).get(figure, []) for each in workloads.values()]
            rows = [row for row, values in enumerate(found) if values]
            middles = [median(found[row]) for row in rows]
            spread = [[abs(end(found[row]) - median(found[row])) for row in rows] for end in (min, max)]
            panel.errorbar(middles, rows, xerr=spread, fmt=MARKERS[index % len(MARKERS)], alpha=0.8, label=setting)
        panel.set_xlabel(heading)
        panel.grid(alpha=0.3)
    panels[1].set_xscale("log", base=2)
    panels[1].xaxis.set_major_formatter(ticker.FormatStrFormatter("%g"))
    panels[0].set_yticks(range(len(workloads)), list(workloads))
    panels[0].invert_yaxis()
    panels[1].legend(loc="upper left", bbox_to_anchor=(1, 1))
    picture.suptitle(title)
    picture.savefig(path, metadata={"Date": None, "Creator": None})
    pyplot.close(picture)


def draw(results: Results, folder: Path) -> list[Path]:
    paths = []
    for suite, workloads in results.suites().items():
        if suite.isalpha() and all("STP" in each.samples.get("native", {}) for each in workloads.values()):
            paths.append(folder / f"{suite}.svg")
            draw_suite(workloads, f"{suite}, on the {results.gpu}", paths[-1])
    return paths


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    path = parser.parse_args().results
    try:
        print(*draw(Results.read(path), path.parent), sep="\n")
    except ImportError as error:
        sys.exit(f"error: {error}")
    except (OSError, ValueError, KeyError, TypeError) as error:
        sys.exit(f"error: {path} holds no results of bench/run.py: {error}")


if __name__ == "__main__":
    main()
