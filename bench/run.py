#!/usr/bin/env python3
"""Measures workloads under native streams, stream priorities, the best split into green contexts, and each policy.

Exits 1 if a program fails or an output differs from the native one. docs/internals/benchmarks.md describes the method.
"""

import argparse
import itertools
import re
import shlex
import sys
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from statistics import fmean

from measuring import BenchError, Setting, Speed, Tenants, figures_of
from plot import draw
from results import Results, Workload, tables

ROOT = Path(__file__).resolve().parents[1]
POLICIES = ("auto", *re.findall(r"^ +X\((\w+)\)", (ROOT / "libelastic/support/policy.h").read_text(), re.MULTILINE))
RIVALS = ("priority", "green")
SUITES = ("synthetic", "applications", "many", "joined", "services", "pytorch")
MANY = ("fma+dfma+triad+gather", "nbody+heat+join", "nbody+fractal+kmeans+options+heat+spmv+join+softmax")
SERVICES = ("samples/service_and_batch", "samples/copies_and_kernels", "bench/regrowth")
TORCH_PAIRS = ("mm_bf16+add", "mm_fp32+add")
SEARCH_WARM_UP = 0.05
SEARCH_SECONDS = 0.1


def groups_in(suite: str, tenants: dict[str, list[str]]) -> list[str]:
    if suite in ("synthetic", "applications"):
        return ["+".join(pair) for pair in itertools.combinations(tenants[suite], 2)]
    return list(MANY) if suite == "many" else tenants.get(suite, [])


def score(group: str, speeds: list[Speed], alone: dict[str, list[Speed]]) -> tuple[dict[str, float], bool]:
    """STP and ANTT, and whether each output was as it is alone."""
    pairs = list(zip(speeds, (alone[name][0] for name in group.split("+")), strict=True))
    progress = [speed.steps_per_second / own.steps_per_second for speed, own in pairs]
    figures = {"STP": sum(progress), "ANTT": fmean(1 / each for each in progress)}
    return figures, all(speed.checksum == own.checksum for speed, own in pairs)


def variants_of(rival: str, group: str, sms: int) -> list[str]:
    count = group.count("+") + 1
    if rival == "priority":
        return [f"{group}^{tenant}" for tenant in range(count)] if count > 1 else []
    splits = {max(8, sms * eighths // 64 * 8) for eighths in range(1, 8)}
    return [f"{group}@{split}" for split in sorted(splits) if split < sms] if count == 2 else []


def measure_tenants(
    args: argparse.Namespace, tenants: Tenants, groups: list[str], rivals: list[str], sms: int, results: Results
) -> None:
    # Rivals warm up as long as policies do: a GPU slows down once it reaches its power limit.
    def natively(runs: list[str]) -> dict[str, list[Speed]]:
        return tenants.run(runs, Setting(), args.warm_up, args.seconds)

    def record(setting: str, runs: dict[str, str], speeds: dict[str, list[Speed]]) -> None:
        for group, run in runs.items():
            results.workloads[group].add(setting, *score(group, speeds[run], alone))

    names = sorted({name for group in groups for name in group.split("+")})
    alone = natively(names)
    # A rival's best variant is that with the lowest mean slowdown in a short run.
    variants = {rival: {group: variants_of(rival, group, sms) for group in groups} for rival in rivals}
    candidates = [run for each in variants.values() for runs in each.values() for run in runs]
    tried = tenants.run(candidates, Setting(), SEARCH_WARM_UP, SEARCH_SECONDS)
    chosen = {"native": {group: group for group in groups}}
    for rival, by_group in variants.items():
        chosen[rival] = {}
        for group, runs in by_group.items():
            if runs:
                best = min((score(group, tried[run], alone)[0]["ANTT"], run) for run in runs)[1]
                chosen[rival][group] = results.workloads[group].choices[rival] = best

    for repeat in range(args.repeats):
        if repeat > 0:
            alone = natively(names)
        speeds = natively([run for runs in chosen.values() for run in runs.values()])
        for setting, best_runs in chosen.items():
            record(setting, best_runs, speeds)
        for policy in args.policies:
            setting_of_policy = Setting(args.build / "lib/libelastic.so", policy)
            record(policy, chosen["native"], tenants.run(groups, setting_of_policy, args.warm_up, args.seconds))


def measure_command(args: argparse.Namespace, command: list[str], workload: Workload) -> None:
    settings = {"native": Setting()} | {each: Setting(args.build / "lib/libelastic.so", each) for each in args.policies}
    expected = None
    for _, (name, setting) in itertools.product(range(args.repeats), settings.items()):
        figures, checksums = figures_of(command, setting, args.timeout)
        expected = checksums if expected is None else expected
        workload.add(name, figures, checksums == expected)


def measure_pytorch(args: argparse.Namespace, sms: int, results: Results) -> None:
    if not find_spec("torch"):
        raise BenchError("the suite pytorch needs PyTorch, which this Python lacks")
    results.workloads |= {pair: Workload("pytorch") for pair in TORCH_PAIRS}
    tenants = Tenants([sys.executable, str(ROOT / "bench/torch_tenants.py")])
    measure_tenants(args, tenants, list(TORCH_PAIRS), [each for each in args.rivals if each == "green"], sms, results)


def measure(args: argparse.Namespace, tenants: Tenants, sms: int, results: Results) -> None:
    known = tenants.suites()
    suites = args.suites or ([] if args.groups or args.commands else SUITES)
    groups = {group: suite for suite in suites for group in groups_in(suite, known)}
    groups |= {group: "chosen" for group in args.groups if group not in groups}
    for name in (name for group in groups for name in group.split("+")):
        if not any(name in names for names in known.values()):
            raise BenchError(f"there is no tenant {name!r}; there are {', '.join(itertools.chain(*known.values()))}")
    results.workloads |= {group: Workload(suite) for group, suite in groups.items()}
    if groups:
        measure_tenants(args, tenants, list(groups), args.rivals, sms, results)
    for service in (args.build / "bin" / each for each in SERVICES if "services" in suites):
        workload = results.workloads.setdefault(service.name, Workload("services"))
        measure_command(args, [str(service), str(2 * args.seconds)], workload)
    if "pytorch" in suites and (args.suites or find_spec("torch")):
        measure_pytorch(args, sms, results)
    for command in args.commands:
        measure_command(args, command, results.workloads.setdefault(shlex.join(command), Workload("commands")))


def positive(kind: Callable[[str], float]) -> Callable[[str], float]:
    def positive_number(text: str) -> float:
        if not 0 < kind(text) < 1e6:
            raise ValueError(text)
        return kind(text)

    return positive_number


def command_line(text: str) -> list[str]:
    if not (words := shlex.split(text)):
        raise ValueError(text)
    return words


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--suites", nargs="+", choices=SUITES, help="default: all, unless groups or commands are given")
    add("--groups", nargs="+", default=[], metavar="A+B", help="tenants to run together")
    add("--command", action="append", default=[], dest="commands", type=command_line, help="a program of yours")
    add("--policies", nargs="+", default=POLICIES, type=str.lower, help=f"default: {' '.join(POLICIES)}")
    add("--rivals", nargs="*", default=RIVALS, choices=RIVALS, help="default: both")
    add("--repeats", type=positive(int), default=3, help="default: 3")
    add("--seconds", type=positive(float), default=0.5, help="of a measurement (default: 0.5)")
    add("--warm-up", type=positive(float), default=1.0, help="seconds before each (default: 1)")
    add("--timeout", type=positive(float), default=3600, help="seconds for one run of a command (default: 3600)")
    add("--build", type=lambda text: Path(text).absolute(), default=ROOT / "build")
    add("--out", type=Path, help="a folder for results.json and the plots (default: bench in the build folder)")
    args = parser.parse_args()
    # A policy that the library refuses would be measured as native under its name.
    for policy in set(args.policies) - {*POLICIES, "off", "fixed"}:
        parser.error(f"{policy!r} is none of {', '.join(POLICIES)}, off and fixed")
    return args


def publish(results: Results, folder: Path) -> None:
    results.workloads = {name: each for name, each in results.workloads.items() if each.samples}
    if not results.workloads:
        return
    print(tables(results))
    results.write(folder / "results.json")
    print(f"\n{folder / 'results.json'}")
    try:
        print(*draw(results, folder), sep="\n")
    except ImportError:
        print("No plots were drawn: install matplotlib, and give that file to bench/plot.py.")


def main() -> int:
    args = parse_arguments()
    program = args.build / "bin/bench/tenants"
    tenants = Tenants([str(program)])
    folder = args.out or args.build / "bench"
    try:
        for path in (args.build / "lib/libelastic.so", program):
            if not path.is_file():
                raise BenchError(f"{path} is missing: scripts/bench builds it")
        sms, gpu = tenants.gpu()
        folder.mkdir(parents=True, exist_ok=True)
        results = Results(gpu, shlex.join(["scripts/bench", *sys.argv[1:]]))
        try:
            measure(args, tenants, sms, results)
        finally:
            publish(results, folder)
    except (BenchError, OSError) as error:
        sys.exit(f"error: {error}")
    return 1 if any(workload.wrong_under for workload in results.workloads.values()) else 0


if __name__ == "__main__":
    sys.exit(main())
