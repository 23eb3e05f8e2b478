"""The questions on kernels and pairs: their samples, from the data set's tables, and a roofline's answers."""

import bisect
import json
import math
import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

SPEEDUP_CLASSES = ["under 1", "1 to 2", "2 to 10", "10 or more"]
SPEEDUP_BORDERS = [1.0, 2.0, 10.0]
SPLITS = [25, 50, 75]
# Those of pairs.cpp: the first kernel's part, and the second's.
PLANS = [
    "native",
    *(f"sms_{split}+sms_{100 - split}" for split in SPLITS),
    "each_50+each_50",
    *(f"native+{part}" for part in ("each_25", "each_50", "each_75", "thin")),
    *(f"{part}+native" for part in ("each_25", "each_50", "each_75", "thin")),
    "thin+each_88",
    "each_88+thin",
]
# As under `auto`, a plan must keep this much of native's throughput, and gain this much in the mean of progress.
LEAST_THROUGHPUT = 0.985
LEAST_GAIN = 1.02
SHORT_BLOCK_SECONDS = 4e-6


@dataclass
class Sample:
    name: str  # Samples of one name are near copies, so no split parts them.
    families: list[str]
    inputs: list[float]
    answer: str
    throughputs: dict[str, float] = field(default_factory=dict)  # Of a pair: the STP of each plan.
    correction: float = 0  # On a scale: the logarithm of what was measured over its estimate.
    votes: dict[str, int] = field(default_factory=dict)  # Of a pair: how much each plan is worth as an answer.
    by_rule: str = ""  # Of a pair: the plan that `auto` tries first.


@dataclass
class Scale:
    """Classes that are ranges of a quantity, which one input estimates."""

    estimate: str
    borders: list[float]


@dataclass
class Question:
    name: str
    classes: list[str]
    input_names: list[str]
    samples: list[Sample]
    roofline: Callable[[dict[str, float]], str]
    scale: Scale | None = None

    def corrected_class(self, inputs: list[float], correction: float) -> str:
        assert self.scale
        estimate = single(inputs[self.input_names.index(self.scale.estimate)])
        return self.classes[bisect.bisect_right(self.scale.borders, estimate * math.exp(correction))]


def single(number: float) -> float:
    """As C++ and scikit-learn hold an input."""
    return float(struct.unpack("f", struct.pack("f", number))[0])


def read_tables(path: Path) -> Any:
    try:
        tables = json.loads(path.read_bytes())
    except ValueError:
        raise ValueError(f"{path} is not JSON, or is cut short") from None
    if not isinstance(tables, dict) or (tables.get("format"), tables.get("version")) != ("elastic-tables", 1):
        raise ValueError(f"{path} is not a tables.json of version 1")
    return tables


def mirrored(plan: str) -> str:
    return "+".join(reversed(plan.split("+")))


def best_plan(progress: dict[str, list[float]]) -> str:
    allowed = [plan for plan in PLANS if sum(progress[plan]) >= LEAST_THROUGHPUT * sum(progress["native"])]
    best = max(allowed, key=lambda plan: math.prod(progress[plan]))
    return best if math.prod(progress[best]) >= LEAST_GAIN**2 * math.prod(progress["native"]) else "native"


def roofline_plan(inputs: dict[str, float]) -> str:
    """Of unlike kernels, the less arithmetic gets a part of each SM. Others divide the SMs by what each can use."""
    if abs(inputs["arithmetic_load_difference"]) > 0.5:
        return "native+each_75" if inputs["arithmetic_load_difference"] > 0 else "each_75+native"
    wanted = 100 * inputs["first_useful_share"] / inputs["joint_useful_share"]
    nearest = min(SPLITS, key=lambda split: abs(split - wanted))
    return f"sms_{nearest}+sms_{100 - nearest}"


def rules_plan(seconds: list[float], intensities: list[float], waves: list[float]) -> str:
    """The rule of libelastic/plan/first_plan.cpp."""
    if seconds[1] > seconds[0]:
        return mirrored(rules_plan(seconds[::-1], intensities[::-1], waves[::-1]))
    if seconds[0] < waves[0] * SHORT_BLOCK_SECONDS:
        return "each_50+native"
    return "native+each_50" if 0 < intensities[1] < intensities[0] else "each_25+native"


def votes_for(progress: dict[str, list[float]]) -> dict[str, int]:
    """Several plans are often nearly as good as the best. One that is 7% behind it gets half the votes."""
    worth = {plan: math.sqrt(sum(progress[plan]) * math.sqrt(math.prod(progress[plan]))) for plan in PLANS}
    return {plan: round(10 * (each / max(worth.values())) ** 10) for plan, each in worth.items()}


def both_orders(pair: Any) -> Iterator[Sample]:
    swapped = {mirrored(plan): progress for plan, progress in pair["progress"].items()}
    best, by_rule = best_plan(pair["progress"]), rules_plan(pair["alone_seconds"], pair["intensities"], pair["waves"])
    for inputs, progress, answer, its_rule in (
        (pair["inputs"], pair["progress"], best, by_rule),
        (pair["swapped_inputs"], swapped, mirrored(best), mirrored(by_rule)),
    ):
        throughputs = {plan: sum(progress[plan]) for plan in PLANS}
        yield Sample(
            pair["name"], pair["families"], inputs, answer, throughputs, votes=votes_for(progress), by_rule=its_rule
        )


def questions_in(tables: list[Any]) -> list[Question]:
    kernel_inputs, pair_inputs = tables[0]["kernel_inputs"], tables[0]["pair_inputs"]
    if any((each["kernel_inputs"], each["pair_inputs"]) != (kernel_inputs, pair_inputs) for each in tables):
        raise ValueError("the tables have different inputs: make them again with `dataset FOLDER --tables-only`")

    def about_kernels(name: str, classes: list[str], outcome: str, borders: list[float], data: str = "") -> Question:
        """`data` is "resident_" for the inputs and the outcome without transfers."""
        scale = Scale(f"estimated_{outcome}", borders)

        def class_of(quantity: float) -> str:
            return classes[bisect.bisect_right(borders, quantity)]

        def sample_of(row: Any) -> Sample:
            inputs, measured = row[f"{data}inputs"], row[data + outcome]
            correction = math.log(measured / inputs[kernel_inputs.index(scale.estimate)])
            return Sample(row["name"], [row["family"]], inputs, class_of(measured), correction=correction)

        samples = [sample_of(row) for each in tables for row in each["kernels"] if row.get(data + outcome)]
        return Question(name, classes, kernel_inputs, samples, lambda row: class_of(row[f"roofline_{outcome}"]), scale)

    pairs = [sample for each in tables for pair in each["pairs"] for sample in both_orders(pair)]
    return [
        Question("first_plan", PLANS, pair_inputs, pairs, roofline_plan),
        about_kernels("speedup", SPEEDUP_CLASSES, "speedup", SPEEDUP_BORDERS),
        about_kernels("energy_delay", ["cpu", "gpu"], "energy_delay_gain", [1.0]),
        about_kernels("resident_speedup", SPEEDUP_CLASSES, "speedup", SPEEDUP_BORDERS, "resident_"),
    ]
