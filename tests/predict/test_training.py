"""The training script and the C++ evaluator, on made-up tables."""

import itertools
import json
import random
import re
import shutil
import struct
import subprocess
import sys
import unittest
from pathlib import Path
from typing import Any

from predict_case import BUILD, TRAIN, Completed, FolderTest, execute, needs_scikit_learn, write_json

sys.path.insert(0, str(TRAIN.parent))
import folds
import questions

ANSWERS = BUILD / "tests/predict/model_answers"
DATASET = BUILD / "bin/bench/dataset"
MEASUREMENTS = TRAIN.parent / "measurements"
FAMILIES = [f"family{number:02}" for number in range(12)]


def made_up_tables() -> Any:
    """`waves` tells how wrong an estimate is, and a pair's best plan follows `joint_memory_load`."""
    kernel_inputs, pair_inputs = (line.split() for line in execute(ANSWERS).stdout.splitlines())
    chance = random.Random(5)

    def kernel(family: str, size: int) -> Any:
        inputs = [chance.random() for _ in kernel_inputs]
        estimate = inputs[kernel_inputs.index("estimated_speedup")] = 0.4 * 60 ** chance.random()
        inputs[kernel_inputs.index("estimated_energy_delay_gain")] = estimate**2 / 9
        speedup = estimate * 16 ** ((inputs[kernel_inputs.index("waves")] > 0.5) - chance.gauss(0.5, 0.03))
        outcomes = {"speedup": speedup, "energy_delay_gain": speedup**2 / 9}
        return {"name": f"{family} {size}", "family": family, "inputs": inputs, **outcomes}

    def pair(families: tuple[str, str]) -> Any:
        inputs = [chance.random() for _ in pair_inputs]
        progress = {plan: [chance.uniform(0.5, 0.72)] * 2 for plan in questions.PLANS}
        is_memory_full = inputs[pair_inputs.index("joint_memory_load")] > 0.5
        progress["sms_50+sms_50" if is_memory_full else "each_50+each_50"] = [0.7, 0.7]
        orders = {"inputs": inputs, "swapped_inputs": inputs}
        for_rule = {"alone_seconds": [1, 2], "intensities": [1, 1], "waves": [1, 1]}
        return {"name": str(families), "families": families, "progress": progress, **for_rule, **orders}

    return {
        "format": "elastic-tables",
        "version": 1,
        "gpu": "made-up GPU",
        "host": "made-up CPU",
        "energy_is_estimated": True,
        "kernel_inputs": kernel_inputs,
        "pair_inputs": pair_inputs,
        "kernels": [kernel(family, size) for family in FAMILIES for size in range(12)],
        "pairs": [pair(families) for families in itertools.combinations(FAMILIES, 2)],
    }


def floats_around(number: float) -> list[float]:
    """The number itself, the nearest in single precision, and that one's neighbours."""
    [bits] = struct.unpack("I", struct.pack("f", number))
    return [number, *struct.unpack("3f", struct.pack("3I", bits - 1, bits, bits + 1))]


class QuestionsTest(unittest.TestCase):
    def test_a_border_belongs_to_the_class_above(self) -> None:
        _, speedup, *_ = questions.questions_in([made_up_tables()])
        found = [speedup.corrected_class([x] * len(speedup.input_names), 0) for x in (0.99, 1, 2, 10)]
        self.assertEqual(found, questions.SPEEDUP_CLASSES)

    def test_a_swapped_pair_has_the_mirrored_plan(self) -> None:
        progress = {plan: [0.5, 0.5] for plan in questions.PLANS}
        progress |= {"thin+native": [0.9, 0.7], "sms_50+sms_50": [1.55, 0.1]}
        pair = {"name": "", "families": [], "inputs": [], "swapped_inputs": [], "progress": progress}
        for_rule = {"alone_seconds": [1e-4, 9e-4], "intensities": [2, 1], "waves": [300, 1]}
        samples = list(questions.both_orders(pair | for_rule))
        self.assertEqual([sample.answer for sample in samples], ["thin+native", "native+thin"])
        self.assertEqual([sample.by_rule for sample in samples], ["native+each_25", "each_25+native"])
        self.assertEqual(
            [max(each.votes, key=each.votes.__getitem__) for each in samples], ["thin+native", "native+thin"]
        )
        self.assertEqual({questions.mirrored(plan) for plan in questions.PLANS}, set(questions.PLANS))

    def test_the_rule_gives_workers_to_the_longer_kernel_if_its_blocks_are_short_or_it_computes_less(self) -> None:
        for intensities, waves, expected in (
            ([1.0, 2.0], 200, "each_25+native"),
            ([1.0, 0.0], 200, "each_25+native"),
            ([2.0, 1.0], 200, "native+each_50"),
            ([2.0, 1.0], 300, "each_50+native"),
        ):
            self.assertEqual(questions.rules_plan([9e-4, 1e-4], intensities, [waves, 1]), expected)

    def test_a_slight_gain_does_not_beat_native(self) -> None:
        progress = {plan: [0.5, 0.5] for plan in questions.PLANS} | {"thin+native": [0.505, 0.505]}
        self.assertEqual(questions.best_plan(progress), "native")

    def test_nothing_tested_was_trained_on(self) -> None:
        for question in questions.questions_in([made_up_tables()]):
            for split in (folds.random_folds, folds.family_folds):
                parts = list(split(question.samples, 1))
                self.assertEqual(sum(len(test) for _, test in parts), len(question.samples))
                for train, test in parts:
                    self.assertFalse({sample.name for sample in train} & {sample.name for sample in test})
            for train, test in folds.family_folds(question.samples, 1):
                seen = {family for sample in train for family in sample.families}
                self.assertFalse(seen & {sample.families[0] for sample in test})


@needs_scikit_learn
class TrainingTest(FolderTest):
    def train(self, tables: Any, out: str = "out", *options: str) -> Completed:
        path = write_json(self.folder / "tables.json", tables)
        return execute(sys.executable, "-B", TRAIN, path, "--out", self.folder / out, *options)

    def assert_cpp_agrees(self, file: Path, question: Any, models: list[Any], rows: list[list[float]]) -> None:
        import learning

        lines = "".join(" ".join(map(repr, row)) + "\n" for row in rows)
        found = subprocess.check_output([ANSWERS, file, question.name], input=lines, text=True).splitlines()
        expected = map(",".join, zip(*(learning.answers(question, model, rows) for model in models), strict=True))
        self.assertEqual([place for place, line in enumerate(expected) if found[place] != line], [])
        self.assertGreater(len(set(found)), 1)

    def test_cpp_agrees_with_scikit_learn_on_every_row_and_at_every_threshold(self) -> None:
        import learning

        tables = made_up_tables()
        self.assertEqual(self.train(tables).stderr, "")
        model = self.folder / "out/model.json"
        chance = random.Random(7)
        for question in questions.questions_in([tables])[:3]:
            rows = [sample.inputs for sample in question.samples]
            exported = json.loads(model.read_text())["questions"][question.name]
            for node in itertools.chain(exported["tree"], *exported["forest"]):
                for value in floats_around(node["threshold"]) if isinstance(node, dict) else []:
                    rows.append(list(chance.choice(question.samples).inputs))
                    rows[-1][question.input_names.index(node["input"])] = value
            by_tree = learning.fit_tree(question, question.samples, 1)
            by_forest = learning.fit_forest(question, question.samples, 1)
            self.assert_cpp_agrees(model, question, [by_tree, by_forest], rows)

    def test_it_learns_what_is_there_and_does_so_again(self) -> None:
        tables = made_up_tables() | {"pairs": []}
        for row in tables["kernels"]:
            row["energy_delay_gain"] = None
        self.assertIn("energy_delay is left out", self.train(tables).stdout)
        self.train(tables, "again")
        for name in ("model.json", "scores.md"):
            self.assertEqual((self.folder / "out" / name).read_text(), (self.folder / "again" / name).read_text())
        scores = (self.folder / "out/scores.md").read_text()
        [line] = re.findall(r"^\| held-out families .*", scores, re.MULTILINE)
        *baselines, tree, forest = map(float, re.findall(r"([\d.]+)%", line))
        self.assertGreater(min(tree, forest), max(baselines) + 25)
        self.assertIn("| input | forest | pruned tree |\n| --- | --- | --- |\n| `waves` |", scores)
        self.assertIn("is an estimate", scores)

    @unittest.skipUnless(DATASET.exists(), "the benchmarks are not built")
    def test_cpp_agrees_with_scikit_learn_on_every_measured_row(self) -> None:
        import learning

        tables = []
        for device in sorted(MEASUREMENTS.glob("*/device.json")):
            copy = shutil.copytree(device.parent, self.folder / device.parent.name)
            execute(DATASET, copy, "--tables-only")
            tables.append(questions.read_tables(copy / "tables.json"))
        measured = [question for question in questions.questions_in(tables) if question.samples]
        self.assertIn("speedup", [question.name for question in measured])
        for question in measured:
            models = [fit(question, question.samples, 1) for fit in (learning.fit_tree, learning.fit_forest)]
            exported = {question.name: learning.export_question(question, *models)}
            document = {"format": "elastic-model", "version": 1, "questions": exported}
            model = write_json(self.folder / "model.json", document)
            self.assert_cpp_agrees(model, question, models, [sample.inputs for sample in question.samples])

    @unittest.skipUnless(DATASET.exists(), "the benchmarks are not built")
    def test_regions_are_learnt_and_scored(self) -> None:
        copy = shutil.copytree(MEASUREMENTS / "h100", self.folder / "h100")
        execute(DATASET, copy, "--tables-only", "--regions", MEASUREMENTS / "regions.jsonl")
        tables = questions.read_tables(copy / "tables.json")
        self.assertEqual([row["name"] for row in tables["regions"]], [row["name"] for row in tables["kernels"]])
        self.assertEqual(self.train(tables | {"kernels": [], "pairs": []}).stderr, "")
        model = json.loads((self.folder / "out/model.json").read_text())
        self.assertEqual(set(model["questions"]), {"region_gpu_seconds", "region_host_seconds"})
        scores = (self.folder / "out/scores.md").read_text()
        for question, least in (("speed-up", 80), ("energy-delay", 87)):
            [line] = re.findall(rf"^\| {question} \| measured \| held-out families .*", scores, re.MULTILINE)
            majority, *_, forest = map(float, re.findall(r"([\d.]+)%", line))
            self.assertGreater(forest, max(least, majority))

    def test_unseen_families_have_a_line_of_their_own(self) -> None:
        tables = made_up_tables() | {"pairs": []}
        for row in tables["kernels"]:
            row["energy_delay_gain"] = None
            row["inputs"][tables["kernel_inputs"].index("estimated_speedup")] = 5
            row["speedup"] = 0.5 if row["family"] in FAMILIES[:2] else 50
        self.train(tables, "out", "--unseen", ",".join(FAMILIES[:2]))
        self.assertRegex((self.folder / "out/scores.md").read_text(), r"\| unseen families \|.* 0.0% \| 0.0% \|\n")
        self.assert_fails(self.train(tables, "out", "--unseen", "Nobody"), "no family Nobody")

    def test_bad_tables(self) -> None:
        self.assert_fails(self.train([1]), "not a tables.json")
        self.assert_fails(self.train({"format": "elastic-tables", "version": 1}), "lack 'gpu'")
        self.assert_fails(self.train(made_up_tables() | {"kernels": [], "pairs": []}), "too few rows")
