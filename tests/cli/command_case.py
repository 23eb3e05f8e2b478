"""What the tests of the `elastic` command share."""

import os
import shutil
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any

ELASTIC = Path(os.environ["CLI_UNDER_TEST"])
INPUTS = Path(os.environ["INPUTS"])
PROGRAM = INPUTS / "program"
BUILD = ELASTIC.parents[1]
LIBRARY = BUILD / "lib/libelastic.so"
FAKE_CUDA = BUILD / "tests/fake_cuda"
KERNELS = BUILD / "tests/preload/kernels.fatbin"
SANITIZER = os.environ.get("SANITIZER_RUNTIME", "")
# Only a hang takes this long.
DEADLINE_SECONDS = 240

Word = str | Path
Completed = subprocess.CompletedProcess[str]


def scenario(name: str, image: Path = KERNELS, **options: object) -> list[Word]:
    """A program of tests/preload, which runs on the fake driver."""
    return [BUILD / "tests/preload/scenarios", name, f"image={image}", *(f"{k}={v}" for k, v in options.items())]


class CommandTest(unittest.TestCase):
    """Each test has a folder, a cache and a TMPDIR of its own, and the fake driver."""

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name).resolve()
        self.cache = self.folder / "cache"
        self.temporary = self.folder / "tmp"
        self.temporary.mkdir()
        self.elastic = ELASTIC
        self.variables: dict[str, Word] = {
            "PATH": os.environ["PATH"],
            "TERM": "xterm",
            "TMPDIR": self.temporary,
            "LD_PRELOAD": SANITIZER,
            "LD_LIBRARY_PATH": FAKE_CUDA / "lib",
            "CUDA_HOME": FAKE_CUDA,
            "ELASTIC_CACHE_DIR": self.cache,
            "ELASTIC_STATUS_DIR": self.folder / "status",
            "CUDA_MPS_PIPE_DIRECTORY": self.folder / "mps",
            "ASAN_OPTIONS": "detect_leaks=0",
            "TSAN_OPTIONS": "atexit_sleep_ms=0",
        }

    def file_with(self, contents: bytes, name: str = "input", mode: int = 0o644) -> Path:
        path = self.folder / name
        path.write_bytes(contents)
        path.chmod(mode)
        return path

    def install_in(self, name: str, library: Path | None = LIBRARY) -> Path:
        """From now on, a copy of the command is under test."""
        prefix = self.folder / name
        for folder in ("bin", "lib"):
            (prefix / folder).mkdir(parents=True)
        if library is not None:
            shutil.copy(library, prefix / "lib/libelastic.so")
        self.elastic = Path(shutil.copy(ELASTIC, prefix / "bin"))
        return prefix

    def execute(self, *command: Word, **options: Any) -> Completed:
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        return subprocess.run(
            command,
            env=self.variables,
            cwd=self.folder,
            text=True,
            errors="replace",
            timeout=DEADLINE_SECONDS,
            check=False,
            **options,
        )

    def start(self, *arguments: Word, **options: Any) -> "subprocess.Popen[str]":
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        process = subprocess.Popen(
            [self.elastic, *arguments], env=self.variables, cwd=self.folder, text=True, **options
        )
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def call(self, *arguments: Word, **options: Any) -> Completed:
        return self.execute(self.elastic, *arguments, **options)

    def output_of(self, *arguments: Word, **options: Any) -> str:
        result = self.call(*arguments, **options)
        self.assertEqual((result.returncode, result.stderr), (0, ""), result.stdout)
        return result.stdout

    def on_terminal(self, *arguments: Word) -> str:
        """What a terminal gets, which must fit its buffer."""
        master, slave = os.openpty()
        with open(master, "rb", buffering=0) as screen, open(slave, "wb", buffering=0) as terminal:
            self.call(*arguments, stdout=terminal, stderr=terminal)
            terminal.write(b"\0")
            shown = b""
            while not shown.endswith(b"\0"):
                shown += screen.read(4096)
        return shown.decode()

    def wait_until(self, holds: Callable[[], bool]) -> None:
        deadline = time.monotonic() + DEADLINE_SECONDS
        while not holds():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.02)

    def assert_fails(self, status: int, cause: str, *arguments: Word) -> None:
        result = self.call(*arguments)
        self.assertEqual((result.returncode, result.stdout), (status, ""), result.stderr)
        self.assertEqual(len(result.stderr.splitlines()), 1, result.stderr)
        self.assertIn(cause, result.stderr)
