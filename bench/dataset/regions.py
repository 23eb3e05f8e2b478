"""The two times of an OpenMP region that are learnt, and how often the classes that follow from them are right."""

import bisect
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from statistics import fmean
from typing import Any

from folds import Fold, family_folds, random_folds, unseen_fold
from learning import fit_forest
from questions import SPEEDUP_BORDERS, Question, Sample, Scale
from scores import table

METHODS = ["majority class", "roofline", "estimate", "forest"]
CPU_TIMES = ["measured", "predicted"]


def rows_in(tables: list[Any]) -> list[Any]:
    return [row for each in tables for row in each.get("regions", [])]


def sample_of(row: Any, side: str) -> Sample:
    inputs = row[f"{side}_inputs"]
    return Sample(row["name"], [row["family"]], inputs, "any", correction=math.log(row[f"{side}_seconds"] / inputs[0]))


def time_questions(tables: list[Any]) -> list[Question]:
    """Of the GPU's side, and then of the host's. Each corrects its first input."""
    traced = [each for each in tables if each.get("regions")]

    def question(side: str) -> Question:
        names = traced[0][f"region_{side}_inputs"]
        samples = [sample_of(row, side) for row in rows_in(tables)]
        return Question(f"region_{side}_seconds", ["any"], names, samples, lambda _: "any", Scale(names[0], []))

    return [question("gpu"), question("host")] if traced else []


def classes_of(speedup: float, resident_speedup: float, gain: float | None) -> dict[str, int]:
    classes = {"speed-up": bisect.bisect_right(SPEEDUP_BORDERS, speedup)}
    classes["resident speed-up"] = bisect.bisect_right(SPEEDUP_BORDERS, resident_speedup)
    return classes if gain is None else classes | {"energy-delay": gain >= 1}


def measured_classes(row: Any) -> dict[str, int]:
    return classes_of(row["speedup"], row["host_seconds"] / row["gpu_seconds"], row["energy_delay_gain"])


def predicted_classes(row: Any, gpu_seconds: float, host_seconds: float) -> dict[str, int]:
    """As cli/commands/advise/program_advice.cpp."""
    speedup, power = host_seconds / (gpu_seconds + row["estimated_transfer_seconds"]), row["estimated_power_ratio"]
    return classes_of(speedup, host_seconds / gpu_seconds, None if power is None else speedup**2 * power)


def answers(tables: list[Any], folds: Iterable[Fold], seed: int) -> Iterator[tuple[Any, str, str, dict[str, int]]]:
    """A tested row, the source of its CPU time, a method, and that method's classes. Folds hold the rows' places."""
    rows, questions = rows_in(tables), time_questions(tables)
    for fold in folds:
        train, test = ([int(sample.answer) for sample in part] for part in fold)
        corrections = [
            fit_forest(each, [each.samples[place] for place in train], seed).predict(
                [each.samples[place].inputs for place in test]
            )
            for each in questions
        ]
        counts = Counter(answer for place in train for answer in measured_classes(rows[place]).items())
        majority = dict(answer for answer, _ in reversed(counts.most_common()))
        for place, of_gpu, of_host in zip(test, *corrections, strict=True):
            row = rows[place]
            gpu, host = row["gpu_inputs"][0], row["host_inputs"][0]
            times = {
                "roofline": (gpu, row["roofline_host_seconds"]),
                "estimate": (gpu, host),
                "forest": (gpu * math.exp(of_gpu), host * math.exp(of_host)),
            }
            for source in CPU_TIMES:
                yield row, source, "majority class", majority
                for method, (on_gpu, on_host) in times.items():
                    on_cpus = row["host_seconds"] if source == "measured" else on_host
                    yield row, source, method, predicted_classes(row, on_gpu, on_cpus)


def report_on_regions(tables: list[Any], seed: int, unseen: set[str]) -> str:
    places = [Sample(row["name"], [row["family"]], [], str(place)) for place, row in enumerate(rows_in(tables))]
    splits = {
        "random split": random_folds(places, seed),
        "held-out families": family_folds(places, seed),
        "unseen families": unseen_fold(places, unseen),
    }
    hits: dict[tuple[str, str, str], dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for split, folds in splits.items():
        for row, source, method, given in answers(tables, folds, seed):
            for question, true in measured_classes(row).items():
                hits[question, source, split][method].append(given.get(question) == true)
    lines = [[*case, *(f"{fmean(each[method]):.1%}" for method in METHODS)] for case, each in sorted(hits.items())]
    return f"## Regions\n\n{len(places)} samples.\n\n" + table("Accuracy", ["", "CPU time", "split", *METHODS], lines)
