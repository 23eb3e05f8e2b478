"""Each flag in the manual of ddedadd still has its effect. test_variables.py has those that are settings."""

import json
import time

from harness import BUILD, DEADLINE_SECONDS, FATBIN, PTX
from release_case import PROGRAM, RELEASED, REPORT, ReleaseCase

COMMANDS = "run compare report top doctor inspect advise rewrite prepare cache model completion"


class FlagsTest(ReleaseCase):
    def test_help_completion_and_manual(self) -> None:
        for name in COMMANDS.split():
            self.assertIn(f"elastic {name}", self.text(name, "--help"))
        for shell in ("bash", "zsh", "fish"):
            self.assertIn("no-self-test", self.text("completion", shell))
        self.assertIn(".TH ELASTIC 1", self.text("manual"))

    def test_run(self) -> None:
        self.assertIn("active in 1 process", self.call("run", *PROGRAM).messages[0])
        quiet = self.call("run", "--quiet", *PROGRAM)
        self.assertEqual((quiet.status, quiet.messages, len(quiet.launches)), (0, [], 2))
        without_mps = self.call("run", "--share", *PROGRAM, settings={"PATH": self.folder})
        self.assertEqual(without_mps.status, 1)
        self.assertIn("nvidia-cuda-mps-control", without_mps.messages[0])

    def test_compare(self) -> None:
        silent = ("--", "sh", "-c", '"$@" > /dev/null', "sh", *PROGRAM[1:])
        found = json.loads(self.text("compare", "--json", "--runs", 3, "--policy", "fixed", *silent))
        self.assertEqual(len(found["native"]["seconds"]), 3)
        self.assertIn("2 of 2 launches ran elastic", found["summary"][0])

    def test_report(self) -> None:
        report = json.loads(REPORT.read_text())
        report["kernels"] = [report["kernels"][0] | {"name": f"kernel{number}"} for number in range(20)]
        (long := self.folder / "long.json").write_text(json.dumps(report))
        self.assertNotIn("kernel19", self.text("report", long))
        self.assertIn("kernel19", self.text("report", long, "--all"))
        for flag, mark in (("--html", b"<html"), ("--trace", b"stream 1")):
            self.text("report", REPORT, flag, self.folder / "view")
            self.assertIn(mark, (self.folder / "view").read_bytes())

    def test_top(self) -> None:
        self.assertIn("No process", self.text("top", "--once"))
        output = self.folder / "metrics"
        command = [BUILD / "bin/elastic", "top", "--prometheus", "--interval", 1, "--output", output]
        _, top = self.start(command, {}, preload=())
        self.addCleanup(top.communicate)
        self.addCleanup(top.kill)
        deadline = time.monotonic() + DEADLINE_SECONDS
        for _ in range(2):
            while not output.exists():
                self.assertTrue(top.poll() is None and time.monotonic() < deadline)
                time.sleep(0.02)
            self.assertIn("elastic_processes 0", output.read_text())
            output.unlink()

    def test_doctor(self) -> None:
        statuses = {each["check"]: each["status"] for each in self.json("doctor", "--no-self-test")["checks"]}
        self.assertEqual([statuses[name] for name in ("driver", "results")], ["ok", "skipped"])

    def test_inspect(self) -> None:
        def first(*arguments: object) -> dict[str, object]:
            kernel = self.json("inspect", *arguments)["kernels"][0]
            return dict(kernel | (kernel["occupancy"] or {}))

        self.assertEqual(first(FATBIN, "--arch", "H100")["architecture"], "sm_90")
        self.assertEqual(first(FATBIN, "--arch", "sm_120")["architecture"], "sm_120")
        self.assertEqual(first(FATBIN, "--block", 1024)["blocks_per_sm"], 2)
        self.assertEqual(first(FATBIN, "--shared", 100_000)["limited_by"], "shared_memory")
        self.assertIsNone(first(PTX)["registers"])
        self.assertIsNotNone(first(PTX, "--assemble")["registers"])

    def test_advise(self) -> None:
        launch = ("--kernel", "plain", "--grid", "8,4", "--block", "32,2", "--arch", "sm_90")
        for device in ("h100", "h200"):
            advice = self.json("advise", FATBIN, "--device", device, *launch, "--arguments", "1,_,_,_")
            self.assertIn(device.upper(), advice["device"])
            self.assertEqual(
                [(each["name"], each["features"]["threads"]) for each in advice["kernels"]], [("plain", 2048)]
            )
        self.assertIn("gives 5", self.call("advise", FATBIN, *launch, "--arguments", "_,_,_,_,1").messages[0])
        files = ("--device", RELEASED / "device.json", "--model", RELEASED / "device.json")
        self.assertIn("not a model file", self.call("advise", FATBIN, *files).messages[0])

    def test_rewrite(self) -> None:
        command = ("rewrite", FATBIN, "--kernel", "plain", "--arch", "sm_90", "--mode")
        forms = {self.text(*command, *rest) for rest in (["loop"], ["slice"], ["loop", "--resize-blocks"])}
        self.assertEqual([".entry plain" in form for form in forms], [True] * 3)
        self.assertIn(".maxnreg 40", self.text(*command, "loop", "--max-registers", 40))

    def test_prepare_and_cache(self) -> None:
        cache = ("--cache-dir", self.cache_with_plans())
        (config := self.folder / "settings.toml").write_text("[[rules]]\nkernel = 'arithmetic_too'\nmode = 'native'")
        settings = ("--policy", "fixed", "--mode", "loop", "--block-threads", 64, "--config", config)
        launch = ("--arch", "H100", "--kernel", "arith*", "--block", 128, "--shared", 1024)
        kernels = self.json("prepare", FATBIN, *cache, *settings, *launch)["kernels"]
        self.assertEqual(
            {each["name"]: each["forms"] > 0 for each in kernels}, {"arithmetic": True, "arithmetic_too": False}
        )
        for only, left in (("code", {"plan"}), ("plans", set())):
            self.text("cache", "clear", "--only", only, *cache)
            self.assertEqual({entry["kind"] for entry in self.json("cache", *cache)["entries"]}, left)

    def test_model(self) -> None:
        given = ("--speedup", 4, "--operations", 2, "--coefficient", 36, "--constant", 8, "--threads", 64)
        self.assertAlmostEqual(self.json("model", "fusion", *given)["stages"], (36 * 2 + 8) / 2 * 3 / 60)
        self.assertIsNone(self.json("model", "fusion", "--speedup", 4, "--operations", "unbounded")["operations"])
