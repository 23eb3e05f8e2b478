"""`elastic prepare` and `elastic cache`, against what the library itself reads and writes."""

import itertools
import json
import shutil
import subprocess
from pathlib import Path
from typing import Any

from command_case import DEADLINE_SECONDS, INPUTS, KERNELS, PROGRAM, CommandTest, Word, scenario

USAGES = INPUTS / "usages.fatbin"


class CacheTest(CommandTest):
    def setUp(self) -> None:
        super().setUp()
        self.variables["ELASTIC_ROUTE"] = "ptx"

    def entries(self) -> list[Any]:
        return list(json.loads(self.output_of("cache", "--json"))["entries"])

    def forms_of(self, *arguments: Word) -> dict[str, int]:
        kernels = json.loads(self.output_of("prepare", "--json", *arguments))["kernels"]
        return {kernel["name"]: kernel["forms"] for kernel in kernels}

    def opens_compiler(self, image: Path, **options: object) -> bool:
        result = self.call("run", "--policy", "fixed", "--log", "debug", *scenario("launch", image, **options))
        self.assertIn("2 of 2 launches ran elastic", result.stderr)
        return "nvJitLink" in result.stderr

    def log_of_a_contest(self, block: int = 256) -> str:
        """Under `auto`, until there is a plan."""
        log = self.folder / "log"
        with log.open("w") as errors:
            command = scenario("compete", kernels="arithmetic,bandwidth", block=block)
            process = self.start(
                "run", "--log", "debug", *command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=errors
            )
        self.wait_until(lambda: "plan for" in log.read_text() or process.poll() is not None)
        process.communicate(timeout=DEADLINE_SECONDS)
        self.assertIn("launches ran elastic", log.read_text())
        return log.read_text()

    def test_an_empty_cache_needs_the_compiler(self) -> None:
        self.assertTrue(self.opens_compiler(KERNELS))

    def test_a_patch_needs_neither(self) -> None:
        del self.variables["ELASTIC_ROUTE"]
        self.assertFalse(self.opens_compiler(KERNELS))
        self.assertEqual(self.entries(), [])
        self.assertRegex(self.output_of("prepare", "--kernel", "plain", KERNELS), r"machine code +plain")

    def test_a_kernel_whose_ptx_yields_no_form_is_patched_as_in_a_run(self) -> None:
        del self.variables["ELASTIC_ROUTE"]
        self.variables["FAKE_CUDA_VERSION"] = "11080"
        (kernel,) = json.loads(self.output_of("prepare", "--json", "--kernel", "uses_variables", KERNELS))["kernels"]
        self.assertEqual((kernel["forms"], kernel["route"]), (1, "machine_code"))
        self.assertRegex(kernel["reason"], "^patched instead: .*too new")

    def test_a_prepared_one_does_not(self) -> None:
        self.assertEqual(self.forms_of(KERNELS)["waits"], 0)
        for kernel in ("plain", "returns_early", "uses_variables"):
            for block in ("32", "16,16", "1024"):
                self.assertFalse(self.opens_compiler(KERNELS, kernel=kernel, block=block), (kernel, block))
        self.assertNotIn("nvJitLink", self.log_of_a_contest(block=64))

    def test_a_form_with_capped_registers_is_prepared_too(self) -> None:
        forms = self.forms_of("--kernel", "crowded_*", "--block", "256", USAGES)
        self.assertIn(2, forms.values())
        for kernel in forms:
            self.assertFalse(self.opens_compiler(USAGES, kernel=kernel), kernel)
        self.forms_of(USAGES)
        for kernel, block in itertools.product(forms, (96, 384, 768)):
            self.assertFalse(self.opens_compiler(USAGES, kernel=kernel, block=block), (kernel, block))

    def test_the_settings_count(self) -> None:
        self.forms_of("--mode", "slice", "--kernel", "pl*", KERNELS)
        self.assertEqual([entry["kernels"] for entry in self.entries()], [["plain"]])
        self.variables["ELASTIC_MODE"] = "slice"
        self.assertFalse(self.opens_compiler(KERNELS))

    def test_it_needs_no_gpu(self) -> None:
        self.file_with(b"", "libcuda.so.1")
        self.variables["LD_LIBRARY_PATH"] = self.folder
        table = self.output_of("prepare", PROGRAM)
        self.assertRegex(table, r"sm_90 +0 +- +spins\n +may wait")
        self.assertIn("Prepared 2 of 3 kernels", table)
        self.output_of("prepare", "--arch", "A100", "--kernel", "tiled", INPUTS / "usages.ptx")
        self.assertEqual({entry["gpu"] for entry in self.entries()}, {"sm_80", "sm_90"})
        self.assertRegex(
            self.output_of("cache"), r"kernel +sm_80 +[\d.]+ KiB +\d{4}-\d\d-\d\d \d\d:\d\d +tiled<4096>\n"
        )

    def test_what_keeps_it_from_preparing(self) -> None:
        self.assert_fails(1, "turned off", "prepare", "--cache-mb", "0", PROGRAM)
        self.assert_fails(1, "input", "prepare", "--cache-dir", self.file_with(b""), PROGRAM)
        self.assert_fails(1, "no kernel that matches", "prepare", "--kernel", "absent", PROGRAM)
        self.variables["FAKE_CUDA_VERSION"] = "11080"
        self.assert_fails(1, "too new", "prepare", PROGRAM)

    def test_listing_and_clearing_touch_only_the_librarys_files(self) -> None:
        self.log_of_a_contest()
        plans = [entry for entry in self.entries() if entry["kind"] == "plan"]
        self.assertEqual([sorted(plan["kernels"]) for plan in plans], [["arithmetic", "bandwidth"]])
        others = {self.cache / name for name in ("notes.elastic", "plans/mine.json", "0" * 32 + ".json")}
        for path in others:
            path.touch()
        link = self.cache / ("0" * 32 + ".elastic")
        link.symlink_to(self.file_with(b"precious"))

        self.assertIn("0 entries of code and 1 plan", self.output_of("cache", "clear", "--only", "plans"))
        self.assertEqual({entry["kind"] for entry in self.entries()}, {"kernel"})
        self.output_of("cache", "clear")
        self.assertEqual({path for path in self.cache.rglob("*") if path.is_file()}, others | {link})

    def test_a_plan_across_processes_is_listed_in_words(self) -> None:
        shutil.copytree(Path(__file__).parents[1] / "preload/released/plans", self.cache / "plans")
        text = self.output_of("cache")
        self.assertIn("those of 2 streams in several processes", text)
        self.assertNotRegex(text, "[0-9a-f]{32}")

    def test_damaged_entries_are_listed_and_cleared(self) -> None:
        (self.cache / "plans").mkdir(parents=True)
        cubin = (INPUTS / "program.cubin").read_bytes()
        for digit, contents in enumerate((b"", cubin[:100], b'{"version": 1, "ki')):
            (self.cache / f"{str(digit) * 32}.elastic").write_bytes(contents)
            (self.cache / f"plans/{str(digit) * 32}.json").write_bytes(contents)
        self.assertEqual([entry["kind"] for entry in self.entries()], ["unreadable"] * 6)
        self.assertIn("3 entries of code and 0 plans", self.output_of("cache", "clear", "--only", "code"))

    def test_a_missing_folder_is_empty_and_a_file_is_no_cache(self) -> None:
        self.assertIn("0 entries", self.output_of("cache"))
        self.assertIn("Removed 0", self.output_of("cache", "clear"))
        self.assertFalse(self.cache.exists())
        self.assert_fails(1, "Not a directory", "cache", "clear", "--cache-dir", self.file_with(b""))
