"""The demo's arithmetic and verdicts, on a stand-in sample that prints given figures."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

COMPARE = Path(__file__).resolve().parents[2] / "scripts/compare.py"
SAMPLE = """#!/bin/bash
row() { echo "$1 $2 $3 launches/s  checksum $4"; }
row alone first 1000.0 aa
row alone second 200.0 bb
if [[ -z $LD_PRELOAD ]]; then row together first 250.0 aa; row together second 150.0 bb; exit; fi
row together first 800.0 aa
"""


class CompareTest(unittest.TestCase):
    def compare(self, ending: str, status: int, library: str = "libempty.so") -> str:
        with tempfile.TemporaryDirectory() as folder:
            sample = Path(folder, "sample")
            sample.write_text(SAMPLE + ending)
            sample.chmod(0o755)
            Path(folder, "libempty.so").touch()  # the loader warns and goes on
            command = [sys.executable, str(COMPARE), library, "sample"]
            done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stdout + done.stderr

    def test_speeds_stp_and_antt(self) -> None:
        output = self.compare("row together second 200.0 bb", status=0)
        self.assertRegex(output, r"together +250 \( 25%\) +150 \( 75%\) +1\.00 +2\.67\n")
        self.assertRegex(output, r"together, with libelastic +800 \( 80%\) +200 \(100%\) +1\.80 +1\.12\n")
        self.assertIn("Outputs match", output)

    def test_a_differing_output_fails_and_is_named(self) -> None:
        self.assertIn("OUTPUTS DIFFER: second", self.compare("row together second 200.0 cc", status=1))

    def test_a_failing_sample_is_named(self) -> None:
        self.assertIn("sample with the library ended with status 3", self.compare("exit 3", status=1))

    def test_a_missing_row_is_an_error(self) -> None:
        self.assertIn("did not print each stream's speed", self.compare("", status=1))

    def test_a_missing_library_is_an_error(self) -> None:
        self.assertIn("there is no library", self.compare("", status=1, library="absent.so"))
