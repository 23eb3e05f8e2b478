"""What the planner saw in a run is recorded, and `elastic replay` decides it again."""

import subprocess
from pathlib import Path

from harness import BUILD, PreloadTest, has_settled, needs_command


def replay(path: Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run([BUILD / "bin/elastic", "replay", path], capture_output=True, text=True, check=False)


@needs_command
class ReplayTest(PreloadTest):
    def record(self, name: str, **options: str) -> Path:
        path = self.new_folder() / "run.jsonl"
        run = self.scenario(name, {"ELASTIC_RECORD": path, "ELASTIC_LOG": "info"}, until=has_settled, **options)
        self.assertEqual(run.status, 0)
        return path

    def test_each_kind_of_group_is_decided_again_alike(self) -> None:
        cases = {
            "rivals": {"kernels": "arithmetic,bandwidth"},
            "service": {"kernels": "batch"},
            "graph_compete": {"where": "branches"},
        }
        for name, options in cases.items():
            with self.subTest(name):
                done = replay(self.record(name, **options))
                self.assertEqual(done.returncode, 0, done.stderr)
                self.assertRegex(done.stdout, r"(?s)ms: trial of native.* settle on .* turns as they were recorded")

    def test_a_file_opens_as_it_was_saved_and_a_change_is_found(self) -> None:
        path = self.record("rivals", kernels="arithmetic,bandwidth")
        text = path.read_text()
        for saved in (text.replace("\n", "\r\n").encode("utf-16"), text[:-100].encode()):
            path.write_bytes(saved)
            self.assertEqual(replay(path).returncode, 0)
        path.write_text(text.replace('"stage":"settled"', '"stage":"idle"', 1))
        line = 1 + text[: text.index('"stage":"settled"')].count("\n")
        done = replay(path)
        self.assertEqual(done.returncode, 1)
        self.assertIn(f'at line {line}: /list/0/stage was "idle" and is now "settled"', done.stderr)

    def test_another_file_is_refused(self) -> None:
        path = self.new_folder() / "notes"
        for contents, cause in (("", "is empty"), ("{}\n", "line 1: it is not a line of a recording")):
            path.write_text(contents)
            done = replay(path)
            self.assertEqual((done.returncode, done.stdout), (1, ""))
            self.assertIn(cause, done.stderr)

    def test_a_path_that_cannot_be_written_costs_one_warning(self) -> None:
        settings = {"ELASTIC_RECORD": self.new_folder() / "missing/run.jsonl"}
        run = self.scenario("compete", settings, until=lambda run: "loop" in run.modes)
        self.assert_right(run, "the planner's recording ends here: .*missing")
