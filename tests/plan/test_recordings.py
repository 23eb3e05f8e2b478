"""Today's planner decides runs from a GPU as they were decided there. tests/gpu/record_plans.py makes them."""

import lzma
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

# What each must show, or it has missed its purpose.
SHOWS = {
    "compiled": r"2 streams settle on .*% of .* best of",
    "remembered": r"2 streams settle on .*% of .* remembered",
    "full_search": r"2 streams settle on .*% of .* best of",
    "closed_kernel": r"trial of a partition",
    "brief_launches": r"trial of .*exact",
    "long_launches": r"trial of .*% of .* over \d{5} us",
    "four_streams": r"trial of (.* \| ){3}.*% of",
    "one_thread": r"settle on .*% of",
    "formula": r"the policy's formula gives it",
    "latency": r"settle on .*leaving room",
    "graphs": r"(?s)2 streams settle on .*trial of native",
    "processes": r"2 streams settle on .*% of",
}


class RecordingsTest(unittest.TestCase):
    def test_each_is_decided_alike(self) -> None:
        for name, shown in SHOWS.items():
            with self.subTest(name), tempfile.NamedTemporaryFile() as file:
                packed = Path(__file__).parent / f"recordings/{name}.jsonl.xz"
                Path(file.name).write_bytes(lzma.decompress(packed.read_bytes()))
                command = [os.environ["ELASTIC_COMMAND"], "replay", file.name]
                done = subprocess.run(command, capture_output=True, text=True, check=False)
                self.assertEqual(done.returncode, 0, done.stderr)
                self.assertRegex(done.stdout, shown)
