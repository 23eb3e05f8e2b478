#!/usr/bin/env python3
"""Measures pairs of processes: time-sliced (native), under plain MPS, under MPS's best split, and under each policy.

Exits 1 if a program fails or an output differs from that alone. docs/internals/benchmarks.md describes the method.
"""

import argparse
import itertools
import math
import os
import re
import shlex
import signal
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from measuring import BenchError, Setting, Tenants
from processes_comparison import PIPES, Comparison, OutOfTime, Pair, Split, environment_of
from processes_programs import Process, Program
from processes_trials import Timing
from results import Results
from run import POLICIES, ROOT, command_line, positive, publish

RIVALS = ("mps", "split")
SPLITS = ((20, 80), (35, 65), (50, 50), (65, 35), (80, 20))
START_SECONDS = 120


def split(text: str) -> Split:
    first, slash, second = text.partition("/")
    shares = int(first), int(second) if slash else 100 - int(first)
    if not all(1 <= share <= 100 for share in shares):
        raise ValueError(text)
    return shares


def users_programs(args: argparse.Namespace) -> dict[str, Program]:
    """Raises ValueError or re.error for bad usage."""
    commands = dict(args.program)
    if len(commands) < len(args.program) or not all(re.fullmatch(r"[\w.-]+", name) for name in commands):
        raise ValueError("each --program needs a name of its own, of letters, digits, '.', '-' and '_'")
    rates, times = ({name: re.compile(text, re.MULTILINE) for name, text in given} for given in (args.rate, args.time))
    for name, pattern in (rates | times).items():
        if name not in commands:
            raise ValueError(f"there is no --program {name}")
        if pattern.groups != 1 or (name in rates and name in times):
            raise ValueError(f"{name} needs one pattern, with one group in parentheses")
    for name in (name for name, text in commands.items() if not text.strip()):
        raise ValueError(f"the command of {name} is empty")
    return {
        name: Program(name, command_line(text), rate=rates.get(name), time=times.get(name))
        for name, text in commands.items()
    }


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    for option, value, meaning in (
        ("--program", "COMMAND", "a program of yours; by default its wall time counts"),
        ("--rate", "PATTERN", "its speed is what this regular expression's group matches in its output"),
        ("--time", "PATTERN", "the same for a time that it prints"),
    ):
        add(option, nargs=2, action="append", default=[], metavar=("NAME", value), help=meaning)
    add("--pairs", nargs="+", metavar="A+B", help="of your programs or tenants (default: all of yours, or fma+triad)")
    add("--once", action="store_true", help="your programs run for the same fixed time, and are not started again")
    add("--measure", nargs="+", default=["sharing"], choices=("sharing", "recovery"), help="default: sharing")
    add("--policies", nargs="*", default=POLICIES, type=str.lower, choices=(*POLICIES, "off", "fixed"))
    add("--rivals", nargs="*", default=RIVALS, choices=RIVALS, help="default: both")
    add("--splits", nargs="+", default=SPLITS, type=split, metavar="A[/B]", help="default: 20 35 50 65 80")
    add("--repeats", type=positive(int), default=3, help="default: 3")
    add("--seconds", type=positive(float), default=0.5, help="of a measurement, at least (default: 0.5)")
    add("--warm-up", type=positive(float), default=1.0, help="seconds before each (default: 1)")
    add("--search-seconds", type=positive(float), default=0.1, help="for each split that is tried (default: 0.1)")
    add("--regained", type=positive(float), default=0.95, help="the progress that ends a recovery (default: 0.95)")
    add("--timeout", type=positive(float), default=60, help="seconds for one run of a program (default: 60)")
    add("--budget", type=positive(float), default=math.inf, help="seconds after which no trial starts")
    add("--build", type=lambda text: Path(text).absolute(), default=ROOT / "build")
    add("--out", type=Path, help="a folder for results.json and the plot (default: bench/processes under --build)")
    args = parser.parse_args()
    try:
        args.programs = users_programs(args)
    except (ValueError, re.error) as error:
        parser.error(str(error))
    if not args.pairs:
        own = list(itertools.combinations(args.programs, 2)) or [(name, name) for name in args.programs]
        args.pairs = ["+".join(pair) for pair in own] or ["fma+triad"]
    for pair in (pair for pair in args.pairs if pair.count("+") != 1):
        parser.error(f"{pair!r} is not of the form A+B")
    return args


def pairs_of(args: argparse.Namespace, tenants: Tenants) -> list[Pair]:
    stepper = str(args.build / "bin/bench/processes_tenant")
    names = itertools.chain(*tenants.suites().values())
    programs: dict[str, Program] = {name: Program(name, [stepper, name], is_tenant=True) for name in names}
    programs |= args.programs
    for name in (name for pair in args.pairs for name in pair.split("+")):
        if name not in programs:
            raise BenchError(f"there is no program {name!r}; there are {', '.join(programs)}")
        if "recovery" in args.measure and not programs[name].is_tenant:
            raise BenchError(f"recovery is measured on tenants, and {name} is none")
    return [(programs[a], programs[b]) for a, b in (pair.split("+") for pair in dict.fromkeys(args.pairs))]


@contextmanager
def running_mps(elastic: Path) -> Iterator[Path]:
    """Gives the pipe folder of an MPS daemon, which one idle client keeps for all the trials."""
    command = [str(elastic), "run", "--share", "--quiet", "--", "sh", "-c", f'echo "${PIPES}"; read -r line']
    with closing(Process(Program("elastic run --share", command), os.environ, START_SECONDS, waits=True)) as client:
        yield Path(client.first_line())


def start_server(tenants: Tenants, pipes: Path, sms: int) -> None:
    """The first client starts it, which no trial should pay for. A limit on threads shows that MPS is in effect."""
    program = Program("a first client of MPS", [*tenants.command, "--gpu"])
    with closing(Process(program, environment_of(Setting(), pipes, 50), START_SECONDS, waits=False)) as client:
        if int(client.outcome().output.split()[0]) >= sms:
            print("warning: a client with half of the threads sees every SM, so MPS may not be in use", file=sys.stderr)


def measure(args: argparse.Namespace, comparison: Comparison, pairs: list[Pair]) -> bool:
    """Whether every program ran. A pair that fails is given up, and the others go on."""
    failed = []
    for kind, measure_pair in (("sharing", comparison.measure_sharing), ("recovery", comparison.measure_recovery)):
        for _ in range(args.repeats if kind in args.measure else 0):
            comparison.alone.clear()
            for pair in [pair for pair in pairs if pair not in failed]:
                try:
                    measure_pair(pair)
                except BenchError as error:
                    print(f"error: {error}", file=sys.stderr)
                    failed.append(pair)
                except OutOfTime:
                    print("The budget is spent, so some trials are missing.", file=sys.stderr)
                    return not failed
    return not failed


def compare(args: argparse.Namespace, no_pipes: Path) -> bool:
    deadline = time.monotonic() + args.budget
    for name in ("lib/libelastic.so", "bin/elastic", "bin/bench/tenants", "bin/bench/processes_tenant"):
        if not (args.build / name).is_file():
            raise BenchError(f"{args.build / name} is missing: `scripts/bench processes` builds it")
    tenants = Tenants([str(args.build / "bin/bench/tenants")])
    pairs = pairs_of(args, tenants)
    sms, gpu = tenants.gpu()
    folder = args.out or args.build / "bench/processes"
    folder.mkdir(parents=True, exist_ok=True)
    results = Results(gpu, shlex.join(["scripts/bench", "processes", *sys.argv[1:]]))
    try:
        with running_mps(args.build / "bin/elastic") as pipes:
            start_server(tenants, pipes, sms)
            comparison = Comparison(
                results=results,
                library=args.build / "lib/libelastic.so",
                mps_pipes=pipes,
                no_pipes=no_pipes,
                timing=Timing(args.warm_up, args.seconds, args.timeout, args.once),
                search_seconds=args.search_seconds,
                deadline=deadline,
                settings=list(dict.fromkeys(["native", *args.rivals, *args.policies])),
                splits=args.splits,
                regained=args.regained,
            )
            has_run = measure(args, comparison, pairs)
    finally:
        publish(results, folder)
    return has_run and not any(workload.wrong_under for workload in results.workloads.values())


def main() -> int:
    args = parse_arguments()
    # So that the programs are ended and the results are kept, as after Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with tempfile.TemporaryDirectory() as no_pipes:
            return 0 if compare(args, Path(no_pipes)) else 1
    except (BenchError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit("error: interrupted")


if __name__ == "__main__":
    sys.exit(main())
