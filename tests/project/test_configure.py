"""A cached variable that is read before it is set works in a developer's build folder, and is empty in a fresh one."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def configure(folder: Path) -> set[str]:
    subprocess.run([os.environ["CMAKE"], "-S", ROOT, "-B", folder, "-G", "Ninja"], check=True, capture_output=True)
    files = [folder / "compile_commands.json", *folder.rglob("CTestTestfile.cmake")]
    return {line for file in files for line in file.read_text().splitlines()}


class ConfigureTest(unittest.TestCase):
    def test_a_second_run_changes_no_command(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            self.assertEqual(configure(Path(folder)), configure(Path(folder)))
