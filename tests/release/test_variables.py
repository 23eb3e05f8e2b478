"""Each setting in the manual of ddedadd is still read, as a variable, a key and a flag."""

import json
import os
import subprocess

from harness import BUILD, BY_PTX, FATBIN, FIXED
from release_case import PROGRAM, ReleaseCase

# Every name, and the ends of every range.
VALUES = {
    "policy": "auto off equal median mpmax queuemold fixed",
    "plans": "learn frozen fresh",
    "search": "staged full",
    "pm_sampling": "off on",
    "weight": "0.01 100",
    "class": "throughput latency",
    "workers": "0 2147483647",
    "mode": "loop slice partition",
    "block_threads": "1 1024",
    "slice_us": "1 10000000",
    "copy_mb": "0 1024",
    "timeline": "off on",
    "log": "trace debug info warn error off",
    "cache_mb": "0 1048576",
}


class VariablesTest(ReleaseCase):
    def ways_to_give(self, key: str, value: object) -> list[tuple[list[object], dict[str, object]]]:
        """The flags and the variables of each way. An empty variable is unset."""
        (file := self.folder / "settings.toml").write_text(f"{key} = '{value}'")
        variable = f"ELASTIC_{key.upper()}"
        return [
            ([], {variable: value}),
            ([f"--{key.replace('_', '-')}", value], {variable: ""}),
            ([], {variable: "", "ELASTIC_CONFIG": file}),
            (["--config", file], {variable: ""}),
        ]

    def test_each_value_is_accepted_and_another_is_not(self) -> None:
        for key, values in VALUES.items():
            for value in (*values.split(), "wrong"):
                for flags, settings in self.ways_to_give(key, value):
                    with self.subTest(key=key, value=value, flags=flags):
                        run = self.call("run", "--quiet", *flags, "--", "true", settings=settings)
                        self.assertEqual(run.status == 0, value != "wrong", run.messages)

    def test_each_path_is_used(self) -> None:
        for key in ("report", "status_dir", "cache_dir"):
            for way in range(4):
                path = self.new_folder() / "made"
                flags, settings = self.ways_to_give(key, path)[way]
                with self.subTest(key=key, flags=flags):
                    self.text("run", "--quiet", *flags, *PROGRAM, settings=FIXED | BY_PTX | settings)
                    self.assertTrue(path.exists())

    def test_those_of_the_fixed_policy_shape_the_launch(self) -> None:
        settings = FIXED | {"ELASTIC_WORKERS": 5, "ELASTIC_BLOCK_THREADS": 96}
        launch = self.scenario("launch", settings).launches[0]
        self.assertEqual((launch["mode"], launch["grid"], launch["block"]), ("loop", [5, 1, 1], [96, 1, 1]))
        for mode in ("slice", "partition"):
            self.assertEqual(set(self.scenario("launch", FIXED | {"ELASTIC_MODE": mode}).modes), {mode})

    def test_those_that_turn_something_on_or_off(self) -> None:
        for variable, values, is_on in (
            ("ELASTIC_TIMELINE", ("off", "on"), lambda run: run.report["timeline"] is not None),
            ("ELASTIC_LOG", ("off", "debug"), lambda run: run.messages != []),
            ("ELASTIC_CACHE_MB", (0, 1), lambda _: any(self.folder.glob("*.elastic"))),
        ):
            with self.subTest(variable):
                cache = {"ELASTIC_CACHE_DIR": self.folder} if variable == "ELASTIC_CACHE_MB" else {}
                found = [is_on(self.scenario("launch", FIXED | BY_PTX | cache | {variable: value})) for value in values]
                self.assertEqual(found, [False, True])

    def test_the_reports_name_and_run_id(self) -> None:
        settings = {"ELASTIC_REPORT": self.folder / "%r.%%.%p", "ELASTIC_RUN_ID": "mine", "RANK": 3}
        self.scenario("launch", settings)
        [path] = self.folder.iterdir()
        process = json.loads(path.read_text())["process"]
        self.assertEqual((path.name, process["run"]), (f"3.%.{process['pid']}", "mine"))

    def test_the_caches_default_folder(self) -> None:
        for variable, folder in (("XDG_CACHE_HOME", "libelastic"), ("HOME", ".cache/libelastic")):
            listing = self.json("cache", settings={"ELASTIC_CACHE_DIR": "", variable: self.folder})
            self.assertEqual(listing["folder"], str(self.folder / folder))

    def test_no_color(self) -> None:
        for settings, has_colour in (({}, True), ({"NO_COLOR": 1}, False)):
            screen, terminal = os.openpty()
            self.addCleanup(os.close, screen)
            self.addCleanup(os.close, terminal)
            environment = self.environment(self.folder, {"TERM": "xterm", **settings}, ())
            subprocess.run([BUILD / "bin/elastic", "inspect", FATBIN], stdout=terminal, env=environment, check=True)
            self.assertEqual(b"\x1b[" in os.read(screen, 4096), has_colour)
