"""Tests the models and the baselines on samples that they were not trained on, and writes the outcome as Markdown."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any

from folds import Fold, family_folds, random_folds, unseen_fold
from learning import answers, fit_forest, fit_tree
from questions import Question, Sample

SPLITS = {"random split": random_folds, "held-out families": family_folds}
MODELS = {"pruned tree": fit_tree, "forest": fit_forest}
INPUTS_SHOWN = 15

Outcomes = list[tuple[Sample, str]]


def outcomes_by_method(question: Question, folds: Iterable[Fold], seed: int) -> dict[str, Outcomes]:
    outcomes: dict[str, Outcomes] = defaultdict(list)
    for train, test in folds:
        [(majority, _)] = Counter(sample.answer for sample in train).most_common(1)
        rows = [sample.inputs for sample in test]
        given = {
            "majority class": [majority] * len(test),
            "roofline": [question.roofline(dict(zip(question.input_names, row, strict=True))) for row in rows],
        }
        if question.scale:
            given["estimate"] = [question.corrected_class(row, 0) for row in rows]
        else:
            given["rule"] = [sample.by_rule for sample in test]
        given |= {name: answers(question, fit(question, train, seed), rows) for name, fit in MODELS.items()}
        for method, its_answers in given.items():
            outcomes[method] += zip(test, its_answers, strict=True)
    return outcomes


def table(title: str, heading: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [heading, ["---"] * len(heading), *rows]
    return f"### {title}\n\n" + "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def accuracy(outcomes: Outcomes) -> float:
    return fmean(sample.answer == answer for sample, answer in outcomes)


def throughput_reached(outcomes: Outcomes) -> float:
    return fmean(min(1, sample.throughputs[answer] / sample.throughputs[sample.answer]) for sample, answer in outcomes)


def confusion(title: str, classes: list[str], outcomes: Outcomes) -> str:
    counts = Counter((sample.answer, answer) for sample, answer in outcomes)
    rows = [[true, *(counts[true, given] for given in classes)] for true in classes]
    return table(title, ["measured, by predicted", *classes], rows)


def importance(input_names: list[str], pruned: Any, forest: Any) -> str:
    ranked = sorted(zip(forest.feature_importances_, pruned.feature_importances_, input_names, strict=True))[::-1]
    rows = [[f"`{name}`", f"{in_forest:.3f}", f"{in_tree:.3f}"] for in_forest, in_tree, name in ranked[:INPUTS_SHOWN]]
    return table("Importance of the inputs", ["input", "forest", "pruned tree"], rows)


def report_on(question: Question, pruned: Any, forest: Any, seed: int, unseen: set[str]) -> str:
    by_split = {
        split: outcomes_by_method(question, folds(question.samples, seed), seed) for split, folds in SPLITS.items()
    }
    if outcomes := outcomes_by_method(question, unseen_fold(question.samples, unseen), seed):
        by_split["unseen families"] = outcomes
    methods = list(by_split["random split"])
    measures = {"Accuracy": accuracy}
    if question.samples[0].throughputs:
        measures["STP, as a part of the best plan's"] = throughput_reached
    parts = [f"## {question.name}\n\n{len(question.samples)} samples.\n"]
    for title, measure in measures.items():
        rows = [[split, *(f"{measure(each[method]):.1%}" for method in methods)] for split, each in by_split.items()]
        parts.append(table(title, ["", *methods], rows))
    for split, each in by_split.items():
        parts += [confusion(f"The {method}, {split}", question.classes, each[method]) for method in MODELS]
    return "\n".join([*parts, importance(question.input_names, pruned, forest)])
