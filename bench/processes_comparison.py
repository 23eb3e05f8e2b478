"""Which trials a pair of programs gets, under which settings, and what is recorded of them."""

import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import fmean

from measuring import BenchError, Setting
from processes_programs import Environment, Program
from processes_trials import Entrant, Measured, Timing, run_together, watch_survivor
from results import Results, Workload

Pair = tuple[Program, Program]
Split = tuple[int, int]
PIPES = "CUDA_MPS_PIPE_DIRECTORY"
PERCENTAGE = "CUDA_MPS_ACTIVE_THREAD_PERCENTAGE"


class OutOfTime(Exception):
    """The budget is spent."""


def name_of(pair: Pair) -> str:
    return f"{pair[0].name}+{pair[1].name}"


def environment_of(setting: Setting, pipes: Path, percentage: int | None = None) -> Environment:
    environment = setting.environment() | {PIPES: str(pipes), PERCENTAGE: str(percentage)}
    if percentage is None:
        del environment[PERCENTAGE]
    return environment


@dataclass
class Comparison:
    results: Results
    library: Path
    mps_pipes: Path
    no_pipes: Path  # an empty folder, which keeps a program away from any MPS
    timing: Timing
    search_seconds: float
    deadline: float
    settings: Sequence[str]  # native, mps, split and policies
    splits: Sequence[Split]
    regained: float
    alone: dict[str, Measured] = field(default_factory=dict)
    best_splits: dict[str, Split] = field(default_factory=dict)

    @contextmanager
    def trial(self, what: str) -> Iterator[None]:
        if time.monotonic() > self.deadline:
            raise OutOfTime
        try:
            yield
        except BenchError as error:
            raise BenchError(f"{what}: {error}") from error

    def entrants(self, programs: Sequence[Program], setting: str, split: Split | None = None) -> list[Entrant]:
        pipes = self.no_pipes if setting == "native" else self.mps_pipes
        library = Setting() if setting in ("native", "mps", "split") else Setting(self.library, setting)
        return [
            (program, environment_of(library, pipes, split[place] if split else None))
            for place, program in enumerate(programs)
        ]

    def speed_alone(self, program: Program) -> Measured:
        if program.name not in self.alone:
            with self.trial(f"{program.name} alone"):
                (self.alone[program.name],) = run_together(self.entrants([program], "native"), self.timing)
        return self.alone[program.name]

    def score(self, pair: Pair, setting: str, split: Split | None, timing: Timing) -> tuple[dict[str, float], bool]:
        alone = [self.speed_alone(program) for program in pair]
        with self.trial(f"{name_of(pair)} under {setting}"):
            both = list(zip(run_together(self.entrants(pair, setting, split), timing), alone, strict=True))
        progress = [measured.speed / own.speed for measured, own in both]
        figures = {"STP": sum(progress), "ANTT": fmean(1 / each for each in progress)}
        figures |= {"progress of the first": progress[0], "progress of the second": progress[1]}
        return figures, all(measured.checksums <= own.checksums for measured, own in both)

    def best_split(self, pair: Pair) -> Split:
        """That with the lowest mean slowdown in a short trial."""
        short = replace(self.timing, warm_up=0, seconds=self.search_seconds)
        if len(self.splits) > 1 and name_of(pair) not in self.best_splits:
            slowdowns = {split: self.score(pair, "split", split, short)[0]["ANTT"] for split in self.splits}
            self.best_splits[name_of(pair)] = min(slowdowns, key=slowdowns.__getitem__)
        return self.best_splits.get(name_of(pair), self.splits[0])

    def record(self, suite: str, name: str, setting: str, figures: dict[str, float], is_right: bool) -> Workload:
        workload = self.results.workloads.setdefault(name, Workload(suite))
        workload.add(setting, figures, is_right)
        shown = ", ".join(f"{figure} {value:.2f}" for figure, value in figures.items())
        print(f"{name}, {setting}: {shown}", file=sys.stderr, flush=True)
        return workload

    def measure_sharing(self, pair: Pair) -> None:
        for setting in self.settings:
            split = self.best_split(pair) if setting == "split" else None
            workload = self.record("processes", name_of(pair), setting, *self.score(pair, setting, split, self.timing))
            if split:
                workload.choices[setting] = f"{split[0]}/{split[1]}"

    def measure_recovery(self, pair: Pair) -> None:
        for survivor, victim in [pair] if pair[0] == pair[1] else [pair, pair[::-1]]:
            name = f"{survivor.name} without {victim.name}"
            alone = self.speed_alone(survivor)
            for setting in (each for each in self.settings if each != "split"):
                with self.trial(f"{name} under {setting}"):
                    entrants = self.entrants([survivor, victim], setting)
                    figures, is_right = watch_survivor(entrants, self.timing, alone, self.regained)
                self.record("recovery", name, setting, figures, is_right)
