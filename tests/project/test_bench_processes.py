"""bench/processes.py, on stand-in programs whose speed follows from their variables and not from the clock."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

BENCH = Path(__file__).resolve().parents[2] / "bench"
sys.path.insert(0, str(BENCH))
from processes_steps import seconds_to_regain, steps_per_second  # noqa: E402

ELASTIC = """#!/bin/sh
[ -z "$NO_MPS" ] || exit 1
shift 4
CUDA_MPS_PIPE_DIRECTORY=mps exec "$@"
"""
TENANTS = """#!/bin/sh
if [ $# = 0 ]; then printf 'synthetic %s\\n' a b; else echo "${CUDA_MPS_ACTIVE_THREAD_PERCENTAGE:-132} Some GPU"; fi
"""
# Sets `rate`. Time-slicing looks like being alone.
SPEED = """
case ${CUDA_MPS_PIPE_DIRECTORY##*/}/$CUDA_MPS_ACTIVE_THREAD_PERCENTAGE/${LD_PRELOAD:+$ELASTIC_POLICY} in
  mps//) rate=500 ;;
  mps/35/ | mps/65/) rate=800 ;;
  mps/*/) rate=400 ;;
  mps//auto) rate=900 ;;
  mps//*) rate=600 ;;
  *) rate=1000 ;;
esac
"""
PRINTER = f"""#!/bin/sh
{SPEED}
echo "$1 $CUDA_MPS_PIPE_DIRECTORY" >>runs
printf 'rate %s\\n' 1 $rate $rate
echo "took $((360000 / rate)) ms, checksum x${{2:+$ELASTIC_POLICY}}"
"""
# Makes up even steps for the time that it has run. It records that it came to its end.
STEPPER = f"""#!/bin/sh
{SPEED}
LD_PRELOAD= exec {shlex.quote(sys.executable)} -IS -c '
import sys, time
start, rate = time.monotonic(), 10 * int(sys.argv[2])
print("ready", flush=True)
sys.stdin.read()
print(*(f"step {{start + step / rate:.6f}}" for step in range(int((time.monotonic() - start) * rate))), sep="\\n")
print("checksum", sys.argv[1])
print(sys.argv[1], file=open("ended", "a"))
' "$1" $rate
"""
QUICK = ("--warm-up", "0.05", "--seconds", "0.1", "--search-seconds", "0.02", "--timeout", "200")


class StepsTest(unittest.TestCase):
    def test_speed_counts_only_the_window_and_all_of_a_stall(self) -> None:
        ends = [*(step / 100 for step in range(100)), *(1 + step / 10 for step in range(11))]
        self.assertAlmostEqual(steps_per_second(ends, 0.205, 0.8), 100)
        self.assertAlmostEqual(steps_per_second(ends, 1.05, 2), 10)
        self.assertAlmostEqual(steps_per_second(ends, 1.75, 4.75), 1)
        self.assertAlmostEqual(steps_per_second(ends, 3, 5), 0.5)

    def test_recovery_ends_when_the_speed_holds_and_not_at_a_burst(self) -> None:
        slow = [step / 200 for step in range(215)]
        ends = sorted([*slow, 1.0301, 1.0302, 1.0303, 1.0304, *(1.075 + step / 1000 for step in range(500))])
        self.assertAlmostEqual(seconds_to_regain(ends, 950, 1, 1.5), 0.075)
        self.assertAlmostEqual(seconds_to_regain(ends, 1100, 1, 1.5), 0.5)
        self.assertAlmostEqual(seconds_to_regain(slow[:190], 950, 1, 1.5), 0.5)


class ProcessesTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory(prefix="a build ")
        self.addCleanup(folder.cleanup)
        self.build = Path(folder.name)
        # The loader warns of the empty library, and goes on.
        files = {"bin/elastic": ELASTIC, "bin/bench/tenants": TENANTS, "bin/bench/processes_tenant": STEPPER}
        for name, text in (files | {"printer": PRINTER, "lib/libelastic.so": ""}).items():
            (self.build / name).parent.mkdir(parents=True, exist_ok=True)
            (self.build / name).write_text(text)
            (self.build / name).chmod(0o755)

    def bench(self, status: int, options: str, **variables: str) -> str:
        command = [sys.executable, "-B", str(BENCH / "processes.py"), "--build", ".", *QUICK, *shlex.split(options)]
        environment = {"PATH": os.environ["PATH"], **variables}
        done = subprocess.run(command, cwd=self.build, env=environment, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, status, done.stderr)
        self.assertNotIn("Traceback", done.stderr)
        return done.stdout + done.stderr

    def workloads(self) -> dict[str, Any]:
        return dict(json.loads((self.build / "bench/processes/results.json").read_text())["workloads"])

    def runs(self) -> list[str]:
        return (self.build / "runs").read_text().splitlines()

    def test_printed_rates_and_times_under_every_setting(self) -> None:
        programs = r"--program r './printer r' --rate r '^rate (\d+)' --program t './printer t' --time t '(\d+) ms'"
        output = self.bench(0, f"{programs} --policies AUTO equal --repeats 2", CUDA_MPS_ACTIVE_THREAD_PERCENTAGE="9")
        self.assertRegex(output, r"native +mps +split +auto +equal\n")
        self.assertRegex(output, r"r\+t +STP +2\.00 ±0\.00 +1\.00 ±0\.00 +1\.60 ±0\.00 +1\.80 ±0\.00 +1\.20 ±0\.00\n")
        self.assertIn(self.workloads()["r+t"]["choices"]["split"], ("35/65", "65/35"))
        self.assertEqual([round(each, 6) for each in self.workloads()["r+t"]["samples"]["mps"]["ANTT"]], [2, 2])

    def test_each_of_a_pair_gets_its_part_of_the_split_and_once_means_once(self) -> None:
        self.bench(0, r"--program r './printer r' --rate r 'rate (\d+)' --once --splits 35/100 --policies --repeats 1")
        split = self.workloads()["r+r"]["samples"]["split"]
        self.assertEqual([round(split[f"progress of the {each}"][0], 6) for each in ("first", "second")], [0.8, 0.4])
        self.assertEqual(len(self.runs()), 1 + 2 * 3)

    def test_the_shorter_program_is_rerun_until_the_longer_has_ended(self) -> None:
        waits = "until [ $(grep -cs 'short mps' runs || true) -ge 40 ] 2>&-; do sleep 0.01; done"
        long = shlex.join(["sh", "-c", f'[ "$CUDA_MPS_PIPE_DIRECTORY" != mps ] || {waits}'])
        programs = f"--program short './printer short' --program long {shlex.quote(long)}"
        self.bench(0, f"{programs} --rivals mps --policies --repeats 1 --seconds 0.001 --warm-up 0.001")
        self.assertGreaterEqual(self.runs().count("short mps"), 40)
        self.assertEqual(self.workloads()["short+long"]["samples"].keys(), {"native", "mps"})

    def test_tenants_with_each_other_and_with_a_command(self) -> None:
        program = r"--program r './printer r' --rate r 'rate (\d+)'"
        self.bench(0, f"{program} --pairs a+b r+a --rivals mps --policies auto --repeats 1")
        for pair in ("a+b", "r+a"):
            for setting, expected in (("mps", 1), ("auto", 1.8)):
                self.assertAlmostEqual(self.workloads()[pair]["samples"][setting]["STP"][0], expected, places=2)

    def test_each_tenant_survives_the_other_which_is_stopped_and_ends(self) -> None:
        self.bench(0, "--pairs a+b --measure recovery --regained 0.85 --policies auto --repeats 1 --seconds 0.2")
        self.assertEqual(sorted((self.build / "ended").read_text().split()), ["a"] * 7 + ["b"] * 7)
        samples = self.workloads()["b without a"]["samples"]
        for event in ("a stop", "an end"):
            self.assertAlmostEqual(samples["mps"][f"regained after {event} (ms)"][0], 200, places=2)
            self.assertLess(samples["auto"][f"regained after {event} (ms)"][0], 1)
            self.assertAlmostEqual(samples["auto"][f"progress after {event}"][0], 0.9, places=2)

    def test_a_differing_checksum_fails_and_is_named(self) -> None:
        output = self.bench(1, "--program w './printer w varies' --rivals mps --policies auto --repeats 1")
        self.assertIn("WRONG OUTPUT", output)
        self.assertEqual(self.workloads()["w+w"]["wrong_under"], ["auto"])

    def test_a_pair_that_fails_is_given_up_and_the_others_go_on(self) -> None:
        output = self.bench(1, "--program bad false --pairs a+bad a+b --rivals --policies --repeats 2")
        self.assertEqual(output.count("error: bad alone: bad ended with status 1"), 1)
        self.assertEqual(
            {name: len(each["samples"]["native"]["STP"]) for name, each in self.workloads().items()}, {"a+b": 2}
        )

    def test_no_trial_starts_after_the_budget(self) -> None:
        self.assertIn("The budget is spent", self.bench(0, "--program p './printer p' --budget 0.0001"))
        self.assertFalse((self.build / "runs").exists())

    def test_mistakes_are_named(self) -> None:
        for status, options, cause in (
            (1, "--pairs a+d", "there is no program 'd'; there are a, b"),
            (1, "--program p ./absent", "p could not start: No such file"),
            (1, "--program p 'sleep 60' --timeout 0.1", "p did not end within 0.1 s"),
            (1, "--program p true --rate p '(x)'", "p printed no number"),
            (1, "--program p 'echo 0' --time p '(0)'", "which is no time"),
            (1, "--program p true --measure recovery", "p is none"),
            (2, "--program p true --rate p x", "one group"),
            (2, "--program p true --rate p '('", "missing )"),
            (2, "--program p ''", "is empty"),
            (2, "--rate q '(x)'", "there is no --program q"),
            (2, "--pairs a", "not of the form A+B"),
            (2, "--splits 100", "--splits"),
        ):
            with self.subTest(options):
                self.assertIn(cause, self.bench(status, options))
        self.assertIn("elastic run --share ended with status 1", self.bench(1, "--pairs a+b", NO_MPS="1"))
