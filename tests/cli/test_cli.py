"""Runs the `elastic` command as a user would."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

ELASTIC = Path(os.environ["CLI_UNDER_TEST"])
INPUTS = Path(os.environ["INPUTS"])
PROGRAM = INPUTS / "program"
MODES = {"plain": ["loop", "slice", "partition"], "returns_early": ["slice", "partition"], "spins": []}


def run(*command: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=120, check=False)


class CommandTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def file_with(self, contents: bytes) -> Path:
        path = self.folder / "input"
        path.write_bytes(contents)
        return path

    def output_of(self, *arguments: str | Path) -> str:
        result = run(ELASTIC, *arguments)
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        return result.stdout

    def assert_fails(self, status: int, cause: str, *arguments: str | Path) -> None:
        result = run(ELASTIC, *arguments)
        self.assertEqual((result.returncode, result.stdout), (status, ""), result.stderr)
        self.assertEqual(len(result.stderr.splitlines()), 1, result.stderr)
        self.assertIn(cause, result.stderr)


class InspectTest(CommandTest):
    def kernels_of(self, *arguments: str | Path) -> dict[str, Any]:
        kernels = json.loads(self.output_of("inspect", "--json", *arguments))["kernels"]
        by_name = {kernel["name"]: kernel for kernel in kernels}
        self.assertEqual(len(by_name), len(kernels), "a name is listed twice")
        return by_name

    def assert_closed(self, *arguments: str | Path) -> None:
        kernels = self.kernels_of(*arguments)
        self.assertEqual(kernels.keys(), MODES.keys())
        for kernel in kernels.values():
            self.assertEqual(kernel["modes"], [])
            self.assertIn("no PTX", kernel["reason"])

    def test_every_kind_of_file_gives_the_same_modes(self) -> None:
        for name in ("program", "program.fatbin", "program.ptx", "program.rdc"):
            with self.subTest(name):
                kernels = self.kernels_of(INPUTS / name)
                self.assertEqual({name: kernel["modes"] for name, kernel in kernels.items()}, MODES)
                self.assertEqual(kernels["plain"]["reason"], "")
                self.assertEqual(kernels["plain"]["architecture"], "sm_90")
                self.assertIn("barrier", kernels["returns_early"]["reason"])
                self.assertIn("wait", kernels["spins"]["reason"])

    def test_machine_code_alone_is_closed(self) -> None:
        self.assert_closed(INPUTS / "program.cubin")

    def test_the_architecture_decides_what_is_closed(self) -> None:
        self.assert_closed("--arch", "sm_75", INPUTS / "program.fatbin")
        self.assert_closed("--arch", "sm_75", INPUTS / "program.ptx")
        self.assertEqual(self.kernels_of("--arch", "sm_120", PROGRAM)["plain"]["modes"], MODES["plain"])

    def test_a_kernel_in_two_images_is_listed_once(self) -> None:
        twice = self.file_with((INPUTS / "program.fatbin").read_bytes() * 2)
        self.assertEqual(self.kernels_of(twice).keys(), MODES.keys())

    def test_any_name_stays_text(self) -> None:
        hostile = self.file_with((INPUTS / "program.cubin").read_bytes().replace(b"plain", b'"\\\n\x1b\xff'))
        self.assertIn('"\\\n\x1b\ufffd', self.kernels_of(hostile))
        self.assertIn('"\\??', self.output_of("inspect", hostile))

    def test_the_table_gives_modes_and_reasons(self) -> None:
        table = self.output_of("inspect", PROGRAM)
        self.assertRegex(table, r"sm_90 +loop, slice, partition +plain\n")
        self.assertRegex(table, r"sm_90 +none +spins\n +may wait")


class RewriteTest(CommandTest):
    def assembled(self, *options: str) -> str:
        ptx = self.output_of("rewrite", PROGRAM, *options)
        result = run(os.environ["PTXAS"], "-arch=sm_90", self.file_with(ptx.encode()), "-o", self.folder / "cubin")
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        self.assertEqual(ptx.count(".entry"), 1)
        return ptx

    def test_loop(self) -> None:
        self.assertIn("%smid", self.assembled("--kernel", "plain", "--mode", "loop"))

    def test_slice(self) -> None:
        self.assertNotIn("%smid", self.assembled("--kernel", "returns_early", "--mode", "slice"))

    def test_variants(self) -> None:
        ptx = self.assembled("--kernel", "plain", "--mode", "loop", "--resize-blocks", "--max-registers", "40")
        self.assertIn(".maxnreg 40", ptx)
        self.assertIn("%elastic_tid_x", ptx)

    def test_a_refusal_names_the_reason(self) -> None:
        self.assert_fails(1, "barrier", "rewrite", PROGRAM, "--kernel", "returns_early", "--mode", "loop")
        self.assert_fails(1, "no PTX", "rewrite", INPUTS / "program.cubin", "--kernel", "plain", "--mode", "loop")

    def test_an_unknown_kernel(self) -> None:
        self.assert_fails(
            1, "no kernel named two?lines", "rewrite", PROGRAM, "--kernel", "two\nlines", "--mode", "loop"
        )


class FusionModelTest(CommandTest):
    def answer(self, speedup: float, operations: str, *options: str) -> Any:
        question = ("model", "fusion", "--speedup", str(speedup), "--operations", operations)
        return json.loads(self.output_of(*question, "--json", *options))

    def test_the_papers_table(self) -> None:
        table = {
            3: (2.49, 2.14, 2.02, 1.97, 1.79),
            8: (10.5, 9.04, 8.56, 8.31, 7.58),
            31: (1080, 930, 880, 855, 780),
        }
        for speedup, row in table.items():
            for operations, stages in zip(("1", "2", "3", "4", "unbounded"), row, strict=True):
                with self.subTest(speedup=speedup, operations=operations):
                    self.assertAlmostEqual(self.answer(speedup, operations)["stages"], stages, delta=0.02)

    def test_the_constants_are_options(self) -> None:
        self.assertAlmostEqual(self.answer(31, "1", "--coefficient", "36")["stages"], 1380)
        self.assertAlmostEqual(self.answer(31, "2", "--constant", "0")["stages"], 780)
        self.assertAlmostEqual(self.answer(33, "1", "--threads", "65")["stages"], 36)

    def test_the_text_gives_the_stages_and_the_papers_slip(self) -> None:
        text = self.output_of("model", "fusion", "--speedup", "8", "--operations", "2")
        self.assertRegex(text, r"model +9\.04 stages")
        self.assertIn("constants give 36", text)

    def test_what_was_not_measured_has_no_figure(self) -> None:
        self.assertEqual(self.answer(2.5, "7")["measured"], [])
        self.assertIn("no measurement", self.output_of("model", "fusion", "--speedup", "2.5", "--operations", "7"))

    def test_questions_without_an_answer(self) -> None:
        for speedup in ("32", "40", "unbounded"):
            self.assert_fails(1, "below the 32 threads", "model", "fusion", "--speedup", speedup, "--operations", "1")
        for speedup in ("0.5", "nan"):
            self.assert_fails(1, "at least 1", "model", "fusion", "--speedup", speedup, "--operations", "1")
        question = ("model", "fusion", "--speedup", "3", "--operations")
        self.assert_fails(1, "operation", *question, "0")
        self.assert_fails(1, "negative", *question, "1", "--constant=-1")
        self.assert_fails(1, "finite", *question, "1", "--threads", "inf")
        self.assert_fails(1, "too large", *question, "1", "--constant", "1e308", "--coefficient", "1e308")

    def test_bad_usage(self) -> None:
        self.assert_fails(2, "fusion", "model")
        self.assert_fails(2, "--operations", "model", "fusion", "--speedup", "3")
        self.assert_fails(2, "many", "model", "fusion", "--speedup", "3", "--operations", "many")


class BadInputTest(CommandTest):
    def test_what_is_not_cuda(self) -> None:
        for path in (self.folder / "missing", self.folder, self.file_with(b"hello\n"), ELASTIC):
            with self.subTest(path):
                self.assert_fails(1, str(path), "inspect", "--json", path)

    def test_truncated_files(self) -> None:
        for name in ("program", "program.fatbin", "program.cubin", "program.ptx"):
            with self.subTest(name):
                whole = (INPUTS / name).read_bytes()
                path = self.file_with(whole[: len(whole) // 2])
                self.assert_fails(1, str(path), "inspect", path)

    def test_output_that_cannot_be_written(self) -> None:
        with open("/dev/full", "w") as full:
            result = subprocess.run([ELASTIC, "inspect", PROGRAM], stdout=full, stderr=subprocess.PIPE, check=False)
        self.assertEqual(result.returncode, 1)
        self.assertIn(b"cannot write", result.stderr)


class UsageTest(CommandTest):
    def test_help_and_version(self) -> None:
        self.assertIn("rewrite", self.output_of("--help"))
        self.assertIn("--max-registers", self.output_of("rewrite", "--help"))
        self.assertRegex(self.output_of("--version"), r"^elastic \d+\.\d+\.\d+\n$")

    def test_bad_usage(self) -> None:
        rewrite: tuple[str | Path, ...] = ("rewrite", PROGRAM, "--kernel", "plain")
        self.assert_fails(2, "subcommand")
        self.assert_fails(2, "inspekt", "inspekt")
        self.assert_fails(2, "FILE", "inspect")
        self.assert_fails(2, "hopper", "inspect", "--arch", "hopper", PROGRAM)
        self.assert_fails(2, "--mode", *rewrite)
        self.assert_fails(2, "partition", *rewrite, "--mode", "partition")
        self.assert_fails(2, "--resize-blocks", *rewrite, "--mode", "slice", "--resize-blocks")
        self.assert_fails(2, "--max-registers", *rewrite, "--mode", "loop", "--max-registers", "1000")
