"""Runs `elastic report` and `elastic top` as a user would."""

import json
import os
import pty
import select
import subprocess
import tempfile
import unittest
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from made_up_reports import Report

ELASTIC = Path(os.environ["CLI_UNDER_TEST"])
# Only a hang takes this long.
DEADLINE_SECONDS = 120


class Screen:
    """The far end of a terminal."""

    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor

    def read_until(self, wanted: str) -> str:
        seen = b""
        with suppress(OSError):  # which ends a terminal whose program has gone
            while wanted.encode() not in seen and select.select([self.descriptor], [], [], DEADLINE_SECONDS)[0]:
                seen += os.read(self.descriptor, 65536)
        assert wanted.encode() in seen, seen
        return seen.decode(errors="replace")


class ViewCase(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.environment = {"TERM": "xterm", "ELASTIC_STATUS_DIR": str(self.folder)}

    def save(self, report: Report | bytes, name: str = "report.json") -> Path:
        path = self.folder / name
        path.write_bytes(report if isinstance(report, bytes) else json.dumps(report).encode())
        return path

    def run_elastic(self, *arguments: str | Path) -> subprocess.CompletedProcess[str]:
        command = [ELASTIC, *arguments]
        return subprocess.run(
            command, capture_output=True, text=True, env=self.environment, timeout=DEADLINE_SECONDS, check=False
        )

    def output_of(self, *arguments: str | Path) -> str:
        result = self.run_elastic(*arguments)
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        return result.stdout

    def assert_fails(self, status: int, cause: str, *arguments: str | Path) -> None:
        result = self.run_elastic(*arguments)
        self.assertEqual((result.returncode, result.stdout, result.stderr.count("\n")), (status, "", 1), result.stderr)
        self.assertIn(cause, result.stderr)

    @contextmanager
    def on_terminal(self, *arguments: str | Path) -> Iterator[Screen]:
        ours, theirs = pty.openpty()
        with subprocess.Popen([ELASTIC, *arguments], stdout=theirs, env=self.environment) as process:
            os.close(theirs)
            try:
                yield Screen(ours)
            finally:
                process.kill()
                os.close(ours)
