"""The wheel, made from this build and installed by pip, and its module on the fake driver."""

import os
import sys
import unittest
from pathlib import Path

from harness import BUILD, INPUTS, PTX, PreloadTest, Run
from packaged import CONTENTS, ROOT, VERSION, attempt, class_folder, files_under, output_of


@unittest.skipUnless((BUILD / "wheel-tools").exists(), "run `scripts/setup package` first")
class WheelTest(PreloadTest):
    wheel: Path
    site: Path
    library: Path

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        folder = class_folder(cls)
        output_of(ROOT / "scripts/wheel_from_build", BUILD, folder, ELASTIC_BUILD_DIR=BUILD)
        (cls.wheel,) = folder.glob("*.whl")
        cls.site = folder / "site"
        cls.library = cls.site / "elastic/lib/libelastic.so"
        output_of("python3", "-m", "pip", "install", "--no-index", "--target", cls.site, cls.wheel)

    def user(self, scenario: str, preloaded: bool = True, **settings: str) -> Run:
        command = [sys.executable, Path(__file__).with_name("wheel_user.py"), scenario, INPUTS]
        run = self.execute(command, {"PYTHONPATH": self.site, **settings}, [self.library] if preloaded else [])
        self.assertEqual(run.status, 0, run.messages)
        return run

    def test_it_suits_any_python_and_holds_the_whole_tree(self) -> None:
        self.assertEqual(self.wheel.name, f"libelastic-{VERSION}-py3-none-linux_{os.uname().machine}.whl")
        self.assertEqual({*CONTENTS, "py.typed"} - files_under(self.site / "elastic"), set())

    def test_the_command_works_and_keeps_its_status(self) -> None:
        self.assertIn("returns_early", output_of(self.site / "bin/elastic", "inspect", PTX, PYTHONPATH=self.site))
        self.assertEqual(attempt(self.site / "bin/elastic", "--bogus", PYTHONPATH=self.site).returncode, 2)

    def test_the_module_says_where_its_files_are(self) -> None:
        for option, answer in (
            ("--library", self.library),
            ("--prefix", self.site / "elastic"),
            ("--version", VERSION),
        ):
            self.assertEqual(output_of(sys.executable, "-m", "elastic", option, PYTHONPATH=self.site), f"{answer}\n")

    def test_only_launches_in_the_block_are_held(self) -> None:
        run = self.user("holds")
        self.assertEqual((run.modes, run.messages), (["loop", "native"], []))

    def test_blocks_nest_and_restore_the_share_even_on_an_exception(self) -> None:
        self.assertEqual(self.user("nests").facts, {"inner": 0.25, "outer": 0.5, "after": 0})

    def test_streams_of_each_library_are_understood(self) -> None:
        self.assertEqual(self.user("kinds_of_stream").facts, {"torch": 0.25, "cupy": 0.25, "protocol": 0.25})

    def test_only_the_block_with_a_miss_warns_and_it_says_why(self) -> None:
        ((category, file, message),) = self.user("misses", ELASTIC_ROUTE="ptx").facts["warnings"]
        self.assertEqual((category, file), ("ShareMissedWarning", "wheel_user.py"))
        self.assertRegex(message, "^1 of the launches could not be held to a share of 0.25: .*PTX")

    def test_weight_and_class_reach_the_library(self) -> None:
        stream = {"share": 0, "weight": 3, "latency_class": "latency", "misses": 0, "reason": ""}
        self.assertEqual(self.user("settings").facts, {"stream": stream, "version": VERSION})

    def test_bad_input_is_refused(self) -> None:
        kinds = {name: str(refusal).partition(":")[0] for name, refusal in self.user("bad_input").facts.items()}
        values = dict.fromkeys(("negative", "zero", "percent", "nan", "weight", "latency"), "ValueError")
        self.assertEqual(kinds, {"text": "TypeError", "pointer": "TypeError", **values})

    def test_a_refusal_of_the_library_is_raised_with_its_cause(self) -> None:
        self.assertRegex(self.user("asks", ELASTIC_POLICY="off").facts["refusal"], "^ElasticError: .*off")

    def test_a_process_that_is_not_preloaded_is_told_how(self) -> None:
        for scenario in ("asks", "opens_a_copy"):
            facts = self.user(scenario, preloaded=False).facts
            self.assertFalse(facts["preloaded"])
            self.assertRegex(facts["refusal"], f"^NotPreloadedError: .* LD_PRELOAD={self.library} ")
