"""Programs without CUDA, and other preloaded libraries, do not notice this one."""

import shutil
import subprocess
import sys
import unittest
from collections.abc import Sequence
from itertools import permutations
from pathlib import Path

from harness import DEADLINE_SECONDS, FATBIN, FIXED, INPUTS, LIBRARY, SANITIZER, PreloadTest

FIRST, SECOND, LOCAL, WRAPPER = (INPUTS / f"libneighbour_{name}.so" for name in ("first", "second", "local", "wrapper"))


class HostTest(PreloadTest):
    def output_of(self, command: Sequence[str | Path], preload: Sequence[Path], **more: Path) -> str:
        """Also checks that it succeeds, prints no error and leaves no file, even with settings that would show."""
        folder = self.new_folder()
        settings = {"ELASTIC_LOG": "trace", "ELASTIC_POLICY": "wrong", "ELASTIC_CACHE_DIR": folder / "cache"}
        environment = self.environment(folder, {**settings, "HOME": folder, **more}, preload)
        result = subprocess.run(
            command, capture_output=True, text=True, env=environment, cwd=folder, timeout=DEADLINE_SECONDS, check=False
        )
        self.assertEqual((result.returncode, result.stderr, list(folder.iterdir())), (0, "", []))
        return result.stdout

    def assert_same(self, *command: str | Path) -> str:
        output = self.output_of(command, [LIBRARY])
        self.assertEqual(output, self.output_of(command, []))
        return output

    @unittest.skipIf(SANITIZER, "these programs are not built for a sanitizer")
    def test_bash(self) -> None:
        # With builtins, since bash changes its handlers as it begins to wait for a child.
        status = 'while read -r line; do [[ $line =~ ^(Threads|SigCgt) ]] && echo "$line"; done </proc/$$/status'
        script = f"(echo child) | cat; {status}; cd /proc/self/fd; echo *"
        self.assertIn("Threads:\t1\n", self.assert_same("bash", "-c", script))

    @unittest.skipIf(SANITIZER, "these programs are not built for a sanitizer")
    def test_python(self) -> None:
        script = (
            "import ctypes, os; process = ctypes.CDLL(None);"
            "print(len(os.listdir('/proc/self/task')), process.abs(-3), os.listdir('/proc/self/fd'))"
        )
        self.assertRegex(self.assert_same(sys.executable, "-B", "-c", script), "^1 3 ")

    @unittest.skipIf(SANITIZER or not shutil.which("git"), "git is missing or not built for a sanitizer")
    def test_git(self) -> None:
        self.assertEqual(self.assert_same("git", "hash-object", "/dev/null")[:8], "e69de29b")

    def test_rtld_next_counts_from_its_caller_in_any_order(self) -> None:
        for preload in permutations((FIRST, SECOND, LIBRARY)):
            with self.subTest(order=[path.name for path in preload]):
                chain = "first second end" if preload.index(FIRST) < preload.index(SECOND) else "second first end"
                self.assertEqual(self.output_of([INPUTS / "looks_up", LOCAL], preload).splitlines()[:2], [chain] * 2)

    def test_look_ups_and_their_errors_are_unchanged(self) -> None:
        lines = self.assert_same(INPUTS / "looks_up", LOCAL).splitlines()
        for line in ("chain: missing, error", "chain from inside: found", "curious_chain from inside: found"):
            self.assertIn(line, lines)

    def test_another_shim_of_the_launch_function_is_still_called(self) -> None:
        for preload, settings, mode in (
            ((LIBRARY, WRAPPER), {}, "native"),
            ((WRAPPER, LIBRARY), {}, "native"),
            ((WRAPPER, LIBRARY), FIXED, "loop"),
        ):
            with self.subTest(first=preload[0].name, mode=mode):
                run = self.scenario("launch", settings, preload=preload)
                self.assert_right(run)
                self.assertEqual((run.printed.count({"shim_saw": 1}), run.reported("plain")["launches"][mode]), (2, 2))

    @unittest.skipIf(SANITIZER, "a sanitizer calls the other shim before that can use libc")
    def test_another_shim_of_dlsym_and_the_library_both_see_launches_in_either_order(self) -> None:
        wrapper = INPUTS / "libwraps_dlsym.so"
        for preload, settings in (
            ((LIBRARY, wrapper), {}),
            ((wrapper, LIBRARY), {}),
            ((LIBRARY, wrapper), {"WRAPPER_SEARCH": "default"}),
        ):
            with self.subTest(first=preload[0].name, **settings):
                run = self.execute([INPUTS / "opens_driver", "dlsym", FATBIN], settings, preload)
                self.assert_right(run)
                seen = [line["wrapper_saw"] for line in run.printed if "wrapper_saw" in line]
                self.assertEqual(seen, ["cuInit", "cuLaunchKernel"] * 2)
                self.assertEqual(run.reported("plain")["launches"]["native"], 2)

    @unittest.skipIf(SANITIZER, "a sanitizer's runtime changes who looks a symbol up")
    def test_a_probe_finds_a_driver_only_where_there_is_one_and_can_unload_it(self) -> None:
        native, preloaded = (
            self.output_of([INPUTS / "probes_driver"], preload, LD_LIBRARY_PATH=INPUTS / "least_driver").splitlines()
            for preload in ([], [LIBRARY])
        )
        self.assertEqual(preloaded, native)
        self.assertEqual(
            [line.split(": ")[-1] for line in native[5:8]], ["missing, error", "unloaded", "found, no error"]
        )

    @unittest.skipIf(SANITIZER, "the library has a sanitizer of its own")
    def test_a_program_built_with_address_sanitizer_runs(self) -> None:
        program = self.new_folder() / "sanitized"
        subprocess.run(["gcc", "-fsanitize=address", "-xc", "-", "-o", program], input=b"int main(void) {}", check=True)
        self.assertEqual(self.output_of([program], [LIBRARY]), "")
