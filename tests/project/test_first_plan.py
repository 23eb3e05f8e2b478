"""The comparison of the two searches, on a stand-in program that reports given trials."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[2] / "bench/first_plan.py"
TENANTS = f"""#!{sys.executable}
import json, os, sys

runs = sys.argv[3:]
if not runs:
    print("applications a\\napplications b\\nunseen c\\nunseen d\\nunseen e")
for run in runs:
    print(run, *[f"{{70 if '+' in run else 100}} aa" for _ in run.split("+")])
if search := os.environ.get("ELASTIC_SEARCH"):
    # The first plan has 1.2 times native's STP. A full search finds 1.5 for c+d, and otherwise 1.1.
    last = "75% 75%" if runs == ["c+d"] else "55% 55%"
    trials = dict(native="40% 60%", first="60% 60%") | (dict(last=last) if search == "full" else dict())
    steps = [("tried " + plan, progress) for plan, progress in trials.items()] + [("settled on " + [*trials][-1], "")]
    decisions = [dict(us=20000 * (i + 1), what=what, why=why, streams=[1, 2]) for i, (what, why) in enumerate(steps)]
    with open(os.environ["ELASTIC_REPORT"], "w") as report:
        json.dump(dict(timeline=dict(decisions=decisions, spans=[[1, 0, 0, 0], [2, 0, 0, 10000]])), report)
"""


class FirstPlanTest(unittest.TestCase):
    def summary(self, *options: str) -> str:
        with tempfile.TemporaryDirectory() as build:
            # The loader warns of the empty library, and goes on.
            for name, text in (("bin/bench/tenants", TENANTS), ("lib/libelastic.so", "")):
                Path(build, name).parent.mkdir(parents=True)
                Path(build, name).write_text(text)
                Path(build, name).chmod(0o755)
            command = [sys.executable, "-B", str(SCRIPT), "--build", build, *options]
            done = subprocess.run(command, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def test_time_counts_from_when_both_streams_have_launched(self) -> None:
        summary = self.summary()
        self.assertIn("1 of 1 pairs", summary)
        self.assertIn("staged: settled after 50 ms", summary)
        self.assertIn("full: settled after 70 ms", summary)

    def test_a_lucky_first_plan_does_not_make_up_for_a_poor_one(self) -> None:
        summary = self.summary("--suite", "unseen")
        self.assertIn("3 of 3 pairs", summary)
        self.assertIn("The first plan has 93.3% of", summary)
