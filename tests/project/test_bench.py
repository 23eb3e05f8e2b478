"""The benchmark runner's arithmetic, choices and verdicts, on a stand-in program that prints given figures."""

import json
import subprocess
import sys
import tempfile
import unittest
from importlib.util import find_spec
from pathlib import Path
from typing import Any

RUN = Path(__file__).resolve().parents[2] / "bench/run.py"
TENANTS = """#!/bin/bash
if (($# == 0)); then echo synthetic a; echo synthetic b; echo applications c; exit; fi
if [[ $1 == --gpu ]]; then echo '132 Some $GPU$'; exit; fi
for run in "${@:3}"; do
  case $run/$ELASTIC_POLICY in
    [abc]/) echo "$run 100 aa" ;;
    a+b@48/) echo "$run 70 aa 70 aa" ;;
    a+b^1/) echo "$run 20 aa 80 aa" ;;
    a+b[@^]*/) echo "$run 95 aa 10 aa" ;;
    */) echo "$run 25 aa 75 aa" ;;
    */auto) echo "$run 80 aa 100 aa" ;;
    */equal) echo "$run 50 aa 50 bb" ;;
    *) exit 3 ;;
  esac
done
"""


class BenchTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.build = Path(folder.name, "a build")
        # The loader warns of the empty library, and goes on.
        for name, text in (("bin/bench/tenants", TENANTS), ("lib/libelastic.so", "")):
            (self.build / name).parent.mkdir(parents=True)
            (self.build / name).write_text(text)
            (self.build / name).chmod(0o755)

    def bench(self, status: int, *options: str) -> str:
        command = [sys.executable, "-B", str(RUN), "--build", str(self.build), "--repeats", "2", *options]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, status, done.stderr)
        self.assertNotIn("Traceback", done.stderr)
        return done.stdout + done.stderr

    def workloads(self) -> dict[str, Any]:
        return dict(json.loads((self.build / "bench/results.json").read_text())["workloads"])

    def test_each_rival_is_measured_at_its_best(self) -> None:
        output = self.bench(0, "--suites", "synthetic", "--policies", "AUTO")
        self.assertRegex(output, r"native +priority +green +auto\n")
        self.assertRegex(output, r"a\+b +STP +1\.00 ±0\.00 +1\.00 ±0\.00 +1\.40 ±0\.00 +1\.80 ±0\.00\n")
        self.assertEqual(self.workloads()["a+b"]["choices"], {"priority": "a+b^1", "green": "a+b@48"})
        self.assertEqual(self.workloads()["a+b"]["samples"]["auto"]["ANTT"], [1.125, 1.125])

    def test_a_differing_output_fails_and_is_named(self) -> None:
        self.assertIn("WRONG OUTPUT", self.bench(1, "--groups", "a+c", "--policies", "auto", "equal", "--rivals"))
        self.assertEqual(self.workloads()["a+c"]["wrong_under"], ["equal"])

    def test_what_was_measured_before_a_failure_is_kept(self) -> None:
        self.assertIn(
            "under median ended with status 3", self.bench(1, "--groups", "a+b", "--policies", "auto", "median")
        )
        self.assertEqual(self.workloads()["a+b"]["samples"]["auto"]["STP"], [1.8])

    def test_a_users_command_is_timed_and_its_figures_are_read(self) -> None:
        command = """sh -c 'echo "frames: ${#ELASTIC_POLICY} Hz"; echo "$0"' '$(exit 1); x'"""
        self.bench(0, "--command", command, "--policies", "auto")
        (workload,) = self.workloads().values()
        self.assertEqual([each["frames (Hz)"] for each in workload["samples"].values()], [[0, 0], [4, 4]])
        self.assertEqual(len(workload["samples"]["auto"]["wall time (s)"]), 2)

    def test_a_commands_checksum_must_not_change(self) -> None:
        self.bench(1, "--command", "sh -c 'echo checksum x$ELASTIC_POLICY'", "--policies", "auto")
        self.assertEqual([each["wrong_under"] for each in self.workloads().values()], [["auto"]])

    def test_mistakes_are_named(self) -> None:
        self.assertIn("there is no tenant 'd'; there are a, b, c", self.bench(1, "--groups", "a+d"))
        self.assertIn("could not start: No such file", self.bench(1, "--command", "./absent"))
        self.assertIn("did not end within", self.bench(1, "--command", "sleep 9", "--timeout", "0.1"))
        self.assertIn("'best' is none of", self.bench(2, "--policies", "best"))
        self.assertIn("--seconds", self.bench(2, "--seconds", "nan"))
        (self.build / "lib/libelastic.so").unlink()
        self.assertIn("libelastic.so is missing", self.bench(1))

    @unittest.skipUnless(find_spec("matplotlib"), "matplotlib is not installed")
    def test_the_plot_names_the_gpu_and_every_setting(self) -> None:
        self.bench(0, "--suites", "synthetic", "--policies", "auto")
        picture = (self.build / "bench/synthetic.svg").read_text()
        for text in ("Some $GPU$", "a+b", "native", "priority", "green", "auto"):
            self.assertIn(f"{text}</text>", picture)
