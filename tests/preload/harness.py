"""Runs programs on the fake driver under a real LD_PRELOAD, and gathers what each side saw."""

import json
import math
import os
import struct
import subprocess
import tempfile
import time
import unittest
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BUILD = Path(os.environ["BUILD_UNDER_TEST"])
SANITIZER = os.environ.get("SANITIZER_RUNTIME", "")
LIBRARY = BUILD / "lib/libelastic.so"
INPUTS = BUILD / "tests/preload"
FAKE_CUDA = BUILD / "tests/fake_cuda"
PTX, CUBIN, FATBIN = (INPUTS / f"kernels.{kind}" for kind in ("ptx", "cubin", "fatbin"))

# Only a hang or a failure takes this long.
DEADLINE_SECONDS = int(os.environ.get("DEADLINE_SECONDS", "120"))
# What programs/arguments.h passes after the tag.
OTHER_ARGUMENTS = [7, int.from_bytes(struct.pack("<d", 1.5), "little"), 0x1122334455667788]

FIXED = {"ELASTIC_POLICY": "fixed"}
# As on a GPU whose machine code cannot be patched.
BY_PTX = {"ELASTIC_ROUTE": "ptx"}
CUPTI = {"ELASTIC_CUPTI": "on"}

needs_command = unittest.skipIf(SANITIZER, "a sanitized build has no command")

Line = dict[str, Any]
Settings = Mapping[str, object]


class Log:
    """A file that may still be growing. Each line is parsed once, or on a slow machine a poll would never catch up."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.parsed: list[Line] = []
        self.offset = 0

    def lines(self) -> list[Line]:
        if self.path.exists():
            with self.path.open("rb") as file:
                file.seek(self.offset)
                *complete, unfinished = file.read().split(b"\n")
                self.offset = file.tell() - len(unfinished)
            self.parsed += [json.loads(line.decode(errors="replace"), strict=False) for line in complete]
        return list(self.parsed)


@dataclass
class Run:
    folder: Path
    status: int | None = None

    def __post_init__(self) -> None:
        self.output, self.driver = Log(self.folder / "stdout"), Log(self.folder / "driver")

    @property
    def printed(self) -> list[Line]:
        return self.output.lines()

    @property
    def facts(self) -> Line:
        return {name: value for line in self.printed if len(line) == 1 for name, value in line.items()}

    @property
    def asked(self) -> list[Line]:
        """The launches as the program made them."""
        return [line for line in self.printed if "tag" in line]

    @property
    def messages(self) -> list[str]:
        return (self.folder / "stderr").read_text(errors="replace").splitlines()

    def recorded(self, kind: str) -> list[Line]:
        return [line for line in self.driver.lines() if line["kind"] == kind]

    @property
    def launches(self) -> list[Line]:
        """The launches as the driver got them, in the order in which they ended."""
        return self.recorded("launch")

    @property
    def modes(self) -> list[str]:
        return [launch["mode"] for launch in self.launches]

    @property
    def report(self) -> Line:
        return dict(json.loads((self.folder / "report").read_text()))

    def reported(self, kernel: str) -> Line:
        return next(entry for entry in self.report["kernels"] if entry["name"] == kernel)


def was_profiled(run: Run) -> bool:
    return {kernel["occupancy"]["source"] for kernel in run.report["kernels"]} == {"cupti"}


def has_settled(run: Run) -> bool:
    """Needs the log at `info`."""
    return any("plan for" in line for line in run.messages)


class PreloadTest(unittest.TestCase):
    cache: str
    program = "scenarios"
    preloaded: Sequence[Path] = (LIBRARY,)

    @classmethod
    def setUpClass(cls) -> None:
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.cache = folder.name

    def skip_without_nvtx(self) -> None:
        # The scenarios that use it are compiled all together or not at all.
        if b"named_rivals" not in (INPUTS / self.program).read_bytes():
            self.skipTest("this toolkit has no NVTX")

    def new_folder(self) -> Path:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        return Path(folder.name)

    def wait_until(self, holds: Callable[[], object], pause: float = 0.1) -> None:
        deadline = time.monotonic() + DEADLINE_SECONDS
        while not holds():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(pause)

    def environment(self, folder: Path, settings: Settings, preload: Sequence[Path]) -> dict[str, str]:
        values = {
            "PATH": os.environ["PATH"],
            "LD_PRELOAD": " ".join([SANITIZER, *map(str, preload)]).strip(),
            "LD_LIBRARY_PATH": f"{FAKE_CUDA / 'lib'}:{LIBRARY.parent}",
            "CUDA_HOME": FAKE_CUDA,
            "ELASTIC_CACHE_DIR": self.cache,
            # The tests of a class share the cache, and must not inherit each other's plans.
            "ELASTIC_PLANS": "fresh",
            "ELASTIC_REPORT": folder / "report",
            "ELASTIC_TIMELINE": "off",
            "ELASTIC_STATUS_DIR": folder / "status",
            "FAKE_CUDA_LOG": folder / "driver",
            # The library and NVIDIA's compiler keep what they have until the process is gone.
            "ASAN_OPTIONS": "detect_leaks=0",
            "TSAN_OPTIONS": "atexit_sleep_ms=0",
            **settings,
        }
        return {name: str(value) for name, value in values.items()}

    def start(
        self, command: Sequence[object], settings: Settings, preload: Sequence[Path] = (LIBRARY,)
    ) -> tuple[Run, "subprocess.Popen[bytes]"]:
        run = Run(self.new_folder())
        environment = self.environment(run.folder, settings, preload)
        with (run.folder / "stdout").open("w") as stdout, (run.folder / "stderr").open("w") as stderr:
            return run, subprocess.Popen(
                list(map(str, command)), stdin=subprocess.PIPE, stdout=stdout, stderr=stderr, env=environment
            )

    def execute(
        self,
        command: Sequence[object],
        settings: Settings,
        preload: Sequence[Path] = (LIBRARY,),
        until: Callable[[Run], bool] | None = None,
    ) -> Run:
        """With `until`, the program's standard input stays open until that holds."""
        run, process = self.start(command, settings, preload)
        with process:
            try:
                deadline = time.monotonic() + DEADLINE_SECONDS
                while until is not None and process.poll() is None and not until(run):
                    self.assertLess(time.monotonic(), deadline, f"it never came to {until.__name__}: {run.messages}")
                    time.sleep(0.2)
                process.communicate(timeout=DEADLINE_SECONDS)
            finally:
                process.kill()
        run.status = process.returncode
        return run

    def scenario(self, name: str, settings: Settings, **options: Any) -> Run:
        """`preload` and `until` are as for `execute`. `closed` kernels cannot be read. The rest go to the program."""
        if options.pop("closed", False):
            settings, options = {**BY_PTX, **settings}, {"image": CUBIN, **options}
        preload, until = options.pop("preload", self.preloaded), options.pop("until", None)
        words = [f"{option}={value}" for option, value in {"image": FATBIN, **options}.items()]
        return self.execute([INPUTS / self.program, name, *words], settings, preload, until)

    def assert_right(self, run: Run, warning: str | None = None) -> None:
        """It ended well, with that one warning or none, and every launch succeeded and ran as it was asked for."""
        self.assertEqual((run.status, len(run.messages)), (0, 0 if warning is None else 1), run.messages)
        if warning is not None:
            self.assertRegex(run.messages[0], f"^libelastic .* warning: .*{warning}")
        self.assertEqual({asked["status"] for asked in run.asked}, {0})
        self.assert_each_ran_once(run)

    def assert_each_ran_once(self, run: Run) -> None:
        """Every logical block of a launch that succeeded ran exactly once, and none of one that failed."""
        by_tag = defaultdict(list)
        for launch in run.launches:
            if not launch.get("helps"):
                by_tag[launch["arguments"][0]].append(launch)
        succeeded = {asked["tag"]: asked for asked in run.asked if asked["status"] == 0}
        self.assertEqual(by_tag.keys(), succeeded.keys())
        for tag, asked in succeeded.items():
            self.assert_cover(asked, by_tag[tag])

    def assert_cover(self, asked: Line, launches: list[Line]) -> None:
        covered = 0
        for launch in sorted(launches, key=lambda each: each.get("first", 0)):
            self.assertEqual((launch["kernel"], launch["arguments"][1:]), (asked["kernel"], OTHER_ARGUMENTS))
            self.assertEqual(launch.get("logical_block", launch["block"]), asked["block"])
            if launch["mode"] in ("native", "partition"):
                self.assertEqual(launch["grid"], asked["grid"])
                covered += math.prod(launch["grid"])
                continue
            cluster = math.prod(launch["cluster"])
            grid = [clusters * side for clusters, side in zip(launch["logical_grid"], launch["cluster"], strict=True)]
            self.assertEqual((grid, launch["first"] * cluster), (asked["grid"], covered))
            if launch["mode"] == "slice":
                self.assertEqual(math.prod(launch["grid"]), launch["count"] * cluster)
            covered += launch["count"] * cluster
        self.assertEqual(covered, math.prod(asked["grid"]))
