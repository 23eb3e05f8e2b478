"""`inspect`, `rewrite` and `model`, and what all subcommands do with bad input."""

import json
import os
import re
import subprocess
from pathlib import Path
from typing import Any

from command_case import ELASTIC, INPUTS, PROGRAM, CommandTest

MODES = {"plain": ["loop", "slice", "partition"], "returns_early": ["slice", "partition"], "spins": []}
USAGES = INPUTS / "usages.fatbin"
TILED = "_Z5tiledILi4096EEvPf"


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
        for name in ("program", "program.fatbin", "program.ptx", "program.rdc", "program.cubin"):
            with self.subTest(name):
                kernels = self.kernels_of(INPUTS / name)
                self.assertEqual({name: kernel["modes"] for name, kernel in kernels.items()}, MODES)
                self.assertEqual(kernels["plain"]["reason"], "")
                self.assertEqual(kernels["plain"]["architecture"], "sm_90")
                self.assertIn("barrier", kernels["returns_early"]["reason"])
                self.assertIn("wait", kernels["spins"]["reason"])

    def test_it_says_which_route_a_kernel_takes(self) -> None:
        for arguments, route in (
            ([INPUTS / "program.cubin"], "machine_code"),
            ([PROGRAM], "machine_code"),
            (["--block", "32", PROGRAM], "ptx"),
            (["--arch", "sm_120", PROGRAM], "ptx"),
            ([INPUTS / "program.ptx"], "ptx"),
        ):
            kernels = self.kernels_of(*arguments)
            self.assertEqual((kernels["plain"]["route"], kernels["spins"]["route"]), (route, None), arguments)

    def test_it_honours_the_settings(self) -> None:
        rules = b'[[rules]]\nkernel = "spins"\nmode = "partition"\n[[rules]]\nkernel = "plain"\nmode = "native"\n'
        self.variables["ELASTIC_CONFIG"] = self.file_with(rules, "rules.toml")
        kernels = self.kernels_of(PROGRAM)
        self.assertEqual((kernels["spins"]["modes"], kernels["plain"]["modes"]), (["partition"], []))
        self.assertIn("setting", kernels["plain"]["reason"])
        self.variables |= {"ELASTIC_CONFIG": "", "ELASTIC_ROUTE": "ptx"}
        self.assert_closed(INPUTS / "program.cubin")

    def test_a_name_is_listed_only_in_the_file_of_its_library(self) -> None:
        self.variables["ELASTIC_ROUTE"] = "ptx"
        code = (INPUTS / "program.cubin").read_bytes().replace(b"returns_early", b"nvjet_tst_8x8")
        link = self.folder / "link"
        link.symlink_to(self.file_with(code, "libcublasLt.so.13"))
        self.assertEqual(self.kernels_of(link)["nvjet_tst_8x8"]["modes"], ["partition"])
        self.assertEqual(self.kernels_of(self.file_with(code, "libmine.so"))["nvjet_tst_8x8"]["modes"], [])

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
        self.assertRegex(table, r"sm_90 +loop, slice, partition +machine code +\d+ +0 +100% +plain\n")
        self.assertRegex(table, r"sm_90 +none .* spins\n +may wait")
        self.assertIn("2 of 3 kernels can be rewritten", table)
        self.assertRegex(table, r"What to change\n(.*\n)*  returns_early: .*let every thread reach each barrier")

    def test_the_flag_that_keeps_ptx_is_named_once(self) -> None:
        table = self.output_of("inspect", "--arch", "sm_75", INPUTS / "program.fatbin")
        self.assertEqual(table.count("nvcc -arch=sm_75"), 1)
        self.assertIn("and 2 other kernels", table)
        self.assertIn("-arch=sm_75", self.kernels_of("--arch", "T4", INPUTS / "program.fatbin")["plain"]["remedy"])

    def test_names_are_demangled(self) -> None:
        self.assertIn(" void tiled<4096>(float*)\n", self.output_of("inspect", USAGES))
        self.assertEqual(self.kernels_of(USAGES)[TILED]["signature"], "void tiled<4096>(float*)")

    def test_registers_and_shared_memory_are_the_assemblers(self) -> None:
        for architecture in ("sm_75", "sm_80", "sm_90"):
            cubin = self.folder / "cubin"
            log = self.execute(
                os.environ["PTXAS"], "-v", f"-arch={architecture}", INPUTS / "usages.ptx", "-o", cubin
            ).stderr
            found = re.findall(
                r"entry function '(\w+)'.*?Used (\d+) registers(?:[^\n]* (\d+) bytes smem)?", log, re.DOTALL
            )
            expected = {name: (int(registers), int(shared or 0)) for name, registers, shared in found}
            self.assertEqual(expected[TILED][1], 16384)
            kernels = self.kernels_of(cubin)
            self.assertEqual(
                {name: (k["registers"], k["static_shared_bytes"]) for name, k in kernels.items()}, expected
            )

    def test_occupancy_follows_the_gpu_and_the_block(self) -> None:
        def occupancy(*options: str) -> tuple[Any, ...]:
            return tuple(self.kernels_of(*options, USAGES)[TILED]["occupancy"].values())

        self.assertEqual(occupancy(), (256, 8, 1, "threads"))
        # A block takes 16 KiB and 1 KiB more, of 228 KiB.
        self.assertEqual(occupancy("--block", "64"), (64, 13, 13 / 32, "shared_memory"))
        self.assertEqual(occupancy("--shared", "65536"), (256, 2, 0.25, "shared_memory"))
        self.assertEqual(occupancy("--arch", "T4", "--block", "64"), (64, 4, 0.25, "shared_memory"))
        self.assertIn("does not fit", self.output_of("inspect", "--shared", "300000", USAGES))

    def test_ptx_alone_has_figures_only_if_it_is_assembled(self) -> None:
        ptx = INPUTS / "usages.ptx"
        self.assertIsNone(self.kernels_of(ptx)[TILED]["occupancy"])
        self.assertIn("--assemble", self.output_of("inspect", ptx))
        kernel = self.kernels_of("--assemble", "--arch", "L4", ptx)[TILED]
        self.assertEqual((kernel["static_shared_bytes"], kernel["occupancy"]["blocks_per_sm"]), (16384, 5))

    def test_colours_are_for_terminals_that_want_them(self) -> None:
        self.assertNotIn("\x1b", self.output_of("inspect", PROGRAM))
        self.assertIn("\x1b[32mloop", self.on_terminal("inspect", PROGRAM))
        self.variables["NO_COLOR"] = "1"
        self.assertNotIn("\x1b", self.on_terminal("inspect", PROGRAM))


class RewriteTest(CommandTest):
    def assembled(self, *options: str) -> str:
        ptx = self.output_of("rewrite", PROGRAM, *options)
        result = self.execute(
            os.environ["PTXAS"], "-arch=sm_90", self.file_with(ptx.encode()), "-o", self.folder / "cubin"
        )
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
    def assert_refused(self, path: Path) -> None:
        for command in (["inspect", "--json"], ["prepare"], ["rewrite", "--kernel", "plain", "--mode", "loop"]):
            self.assert_fails(1, str(path), *command, path)

    def test_what_is_not_cuda(self) -> None:
        empty = self.file_with(b"", "empty")
        for path in (self.folder / "missing", self.folder, empty, self.file_with(b"hello\n"), ELASTIC):
            with self.subTest(path):
                self.assert_refused(path)

    def test_what_is_no_settings_file(self) -> None:
        for path in (self.folder / "missing", self.file_with(b'policy = "au'), INPUTS / "program.cubin"):
            for command in (["run", "true"], ["compare", "true"], ["prepare", str(PROGRAM)], ["cache"]):
                with self.subTest(path=path, command=command):
                    self.assert_fails(1, path.name, command[0], "--config", path, *command[1:])

    def test_truncated_files(self) -> None:
        for name in ("program", "program.fatbin", "program.cubin", "program.ptx"):
            with self.subTest(name):
                whole = (INPUTS / name).read_bytes()
                path = self.file_with(whole[: len(whole) // 2])
                self.assert_refused(path)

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
