"""What the tests of the data set's program, the training script and `elastic advise` share."""

import importlib.util
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

BUILD = Path(os.environ["BUILD_UNDER_TEST"])
TRAIN = Path(__file__).resolve().parents[2] / "bench/dataset/train.py"
# Only a hang takes this long.
DEADLINE_SECONDS = 280

Completed = subprocess.CompletedProcess[str]

needs_scikit_learn = unittest.skipUnless(
    importlib.util.find_spec("sklearn"), "no scikit-learn: install bench/dataset/requirements.txt into build/training"
)


def execute(*command: object, **variables: object) -> Completed:
    return subprocess.run(
        [str(word) for word in command],
        env=os.environ | {name: str(value) for name, value in variables.items()},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=DEADLINE_SECONDS,
        check=False,
    )


def write_json(path: Path, document: Any) -> Path:
    path.write_text(json.dumps(document))
    return path


class FolderTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def assert_fails(self, result: Completed, cause: str) -> None:
        self.assertEqual(result.returncode, 1, result.stderr)
        self.assertEqual(len(result.stderr.splitlines()), 1, result.stderr)
        self.assertIn(cause, result.stderr)
