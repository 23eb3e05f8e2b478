"""What the tests of the release's interface share."""

import json
import shutil
from pathlib import Path
from typing import Any

from harness import BUILD, FATBIN, INPUTS, PreloadTest, Run, Settings

RELEASED = Path(__file__).parents[1] / "preload/released"
REPORT = RELEASED / "report.json"
RIVALS = {"kernels": "arithmetic,bandwidth"}
# Launches the kernel `plain` twice.
PROGRAM = ("--", INPUTS / "scenarios", "launch", f"image={FATBIN}")


def stdout_of(run: Run) -> str:
    return (run.folder / "stdout").read_text()


class ReleaseCase(PreloadTest):
    def setUp(self) -> None:
        self.folder = self.new_folder()

    def call(self, *arguments: object, settings: Settings | None = None) -> Run:
        own = {"CUDA_MPS_PIPE_DIRECTORY": self.folder / "mps", "TMPDIR": self.folder, **(settings or {})}
        return self.execute([BUILD / "bin/elastic", *arguments], own, preload=())

    def text(self, *arguments: object, settings: Settings | None = None) -> str:
        run = self.call(*arguments, settings=settings)
        self.assertEqual(run.status, 0, run.messages)
        return stdout_of(run)

    def json(self, *arguments: object, settings: Settings | None = None) -> Any:
        return json.loads(self.text(*arguments, "--json", settings=settings))

    def cache_with_plans(self) -> Path:
        shutil.copytree(RELEASED / "plans", self.folder / "cache/plans")
        return self.folder / "cache"
