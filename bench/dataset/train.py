#!/usr/bin/env python3
"""Trains a pruned tree and a forest for each question, and writes model.json and scores.md."""

import argparse
import importlib.util
import json
import sys
from pathlib import Path

from folds import FOLDS
from questions import questions_in, read_tables


def train(paths: list[Path], folder: Path, seed: int, unseen: set[str]) -> None:
    # Only now, so that --help and the line on a missing scikit-learn work without it.
    from learning import export_question, fit_forest, fit_tree
    from regions import report_on_regions, time_questions
    from scores import report_on

    tables = [read_tables(path) for path in paths]
    machines = [f"{each['gpu']} with {each['host']}" for each in tables]
    is_estimated = any(each["energy_is_estimated"] for each in tables)
    report = [f"# Scores\n\nMeasured on {' and on '.join(machines)}. Seed {seed}, {FOLDS} folds.\n"]
    if is_estimated:
        report.append("The CPUs' energy is an estimate from a given wattage.\n")
    if unknown := unseen - {row["family"] for each in tables for row in each["kernels"]}:
        raise ValueError(f"the tables have no family {', '.join(sorted(unknown))}")
    if unseen:
        report.append(f"The unseen families are {', '.join(sorted(unseen))}.\n")
    exported = {}
    for question in questions_in(tables):
        if len({sample.families[0] for sample in question.samples}) < FOLDS:
            print(f"{question.name} is left out: it needs rows of {FOLDS} families or more")
            continue
        pruned, forest = fit_tree(question, question.samples, seed), fit_forest(question, question.samples, seed)
        exported[question.name] = export_question(question, pruned, forest)
        report.append(report_on(question, pruned, forest, seed, unseen))
    times = [each for each in time_questions(tables) if len({sample.families[0] for sample in each.samples}) >= FOLDS]
    for question in times:
        models = (fit(question, question.samples, seed) for fit in (fit_tree, fit_forest))
        exported[question.name] = export_question(question, *models)
    if times:
        report.append(report_on_regions(tables, seed, unseen))
    if not exported:
        raise ValueError("the tables have too few rows for any question")

    model = {
        "format": "elastic-model",
        "version": 1,
        "trained_on": machines,
        "seed": seed,
        "energy_is_estimated": is_estimated,
        "questions": exported,
    }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "model.json").write_text(json.dumps(model, separators=(",", ":")) + "\n")
    (folder / "scores.md").write_text("\n".join(report))
    print(f"Wrote {folder / 'model.json'} and {folder / 'scores.md'}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path, nargs="+", help="the tables.json of each machine")
    parser.add_argument("--out", type=Path, required=True, help="the folder to write to")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--unseen", default="", metavar="A,B", help="also score these families, by models trained on all the others"
    )
    options = parser.parse_args()
    if importlib.util.find_spec("sklearn") is None:
        sys.exit(f"train.py: scikit-learn is missing: pip install -r {Path(__file__).with_name('requirements.txt')}")
    try:
        train(options.tables, options.out, options.seed, set(options.unseen.replace(",", " ").split()))
    except KeyError as error:
        sys.exit(f"train.py: the tables lack {error}")
    except (OSError, ValueError) as error:
        sys.exit(f"train.py: {error}")


if __name__ == "__main__":
    main()
