"""What users stored with a release still opens, and still has its effect."""

import json
import shutil
from pathlib import Path

from harness import BUILD, FATBIN, PreloadTest, Run, has_settled, needs_command
from test_plans import PAIR, plans_of, trials_in

RELEASED = Path(__file__).with_name("released")


class ReleaseTest(PreloadTest):
    def setUp(self) -> None:
        self.folder = self.new_folder()
        shutil.copytree(RELEASED / "plans", self.folder / "plans")

    def command(self, *arguments: object) -> str:
        run = self.execute([BUILD / "bin/elastic", *arguments], {"ELASTIC_CACHE_DIR": self.folder}, preload=())
        self.assertEqual((run.status, run.messages), (0, []))
        return (run.folder / "stdout").read_text()

    def frozen(self, name: str, **options: object) -> Run:
        settings = {"ELASTIC_PLANS": "frozen", "ELASTIC_CACHE_DIR": self.folder, "ELASTIC_LOG": "debug"}
        return self.scenario(name, settings, until=has_settled, **options)

    def test_its_plans_are_used_without_a_trial(self) -> None:
        for name, options, plan in (
            ("rivals", {"kernels": PAIR}, "a partition of 16 SMs | a partition of 16 SMs"),
            ("service", {"kernels": "batch"}, "75% of 31 SMs, leaving room"),
            ("graph_compete", {"kernels": PAIR, "where": "branches"}, "50% of 32 SMs | 50% of 32 SMs"),
        ):
            with self.subTest(name):
                run = self.frozen(name, **options)
                self.assertEqual((run.status, trials_in(run.messages), plans_of(run)[0]), (0, 0, plan))

    @needs_command
    def test_its_report_is_shown(self) -> None:
        table = self.command("report", RELEASED / "report.json")
        for text in ("arithmetic", "bandwidth", "601"):
            self.assertIn(text, table)

    def test_its_settings_hold_in_each_encoding(self) -> None:
        text = (RELEASED / "settings.toml").read_text().replace("physics::collide", "plain")
        for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"):
            with self.subTest(encoding):
                path = self.folder / "settings.toml"
                path.write_text(text, encoding, newline="\r\n")
                settings = {"ELASTIC_CONFIG": path, "ELASTIC_POLICY": "fixed"}
                for kernel, mode in (("plain", "native"), ("arithmetic", "loop")):
                    run = self.scenario("launch", settings, kernel=kernel)
                    self.assert_right(run)
                    self.assertEqual(set(run.modes), {mode})

    @needs_command
    def test_its_model_and_device_give_advice(self) -> None:
        files = ("--device", RELEASED / "device.json", "--model", RELEASED / "model.json")
        advice = json.loads(self.command("advise", "--json", *files, "--kernel", "arithmetic", FATBIN))
        kernel = advice["kernels"][0]
        self.assertEqual((advice["device"], kernel["bottleneck"]), ("NVIDIA H200", "memory"))
        self.assertEqual((kernel["speedup"]["class"], kernel["energy_delay"]["class"]), ("under 1", "cpu"))
        self.assertEqual(kernel["partners"][0]["first_plan"], "each_25+native")
