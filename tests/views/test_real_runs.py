"""The views of what the library itself writes, on the fake driver."""

import json
import subprocess
from typing import Any

from harness import PreloadTest, Run, has_settled
from view_case import DEADLINE_SECONDS, ELASTIC

RECORDED = {"ELASTIC_TIMELINE": "on", "ELASTIC_LOG": "info"}


def output_of(run: Run, *arguments: str) -> str:
    environment = {"ELASTIC_STATUS_DIR": str(run.folder / "status")}
    return subprocess.check_output(
        [ELASTIC, *arguments], cwd=run.folder, env=environment, text=True, timeout=DEADLINE_SECONDS
    )


def processes_in_top(run: Run) -> Any:
    return json.loads(output_of(run, "top", "--json"))["processes"]


def top_shows_shares(run: Run) -> bool:
    streams = [stream for process in processes_in_top(run) for stream in process["streams"]]
    return has_settled(run) and len(streams) == 2 and all(each["share"] and each["progress"] for each in streams)


def has_late_report(run: Run) -> bool:
    return (run.folder / "report").exists() and run.report["process"]["seconds"] > 1.5


class RealRunTest(PreloadTest):
    def test_streams_that_gain_show_in_every_view(self) -> None:
        run = self.scenario("compete", RECORDED | {"ELASTIC_POLICY": "equal"}, until=top_shows_shares)
        self.assertEqual((run.status, processes_in_top(run)), (0, []))
        summary = json.loads(output_of(run, "report", "report", "--json", "--html", "page", "--trace", "trace"))
        self.assertEqual(summary["streams"], run.report["streams"])
        self.assertTrue(summary["active"]["answer"])
        self.assertGreater(summary["throughput"]["divided"], 1.2)
        for name in ("page", "trace"):
            self.assertIn(b"bandwidth", (run.folder / name).read_bytes())

    def test_arguments_show_in_top_and_reach_no_file(self) -> None:
        def was_looked_at(run: Run) -> bool:
            if not processes_in_top(run):
                return False
            self.assertIn("password=secret", processes_in_top(run)[0]["process"]["command"])
            output_of(run, "top", "--json", "--output", "top.json")
            for path in (*run.folder.glob("status/*.json"), run.folder / "top.json"):
                self.assertRegex(path.read_text(), r'"command":\s*\[\s*"scenarios"\s*\]')
            return True

        run = self.scenario("compete", {}, password="secret", until=was_looked_at)
        self.assertTrue((run.folder / "top.json").exists())

    def test_usage_reads_back_as_the_library_wrote_it(self) -> None:
        run = self.scenario("allocate", {"ELASTIC_MEMORY_LIMIT": "1G", "ELASTIC_JOB": "solver"}, steps="plain:64")
        self.assertEqual(json.loads(output_of(run, "report", "report", "--json"))["usage"], run.report["usage"])
        self.assertRegex(output_of(run, "report", "report"), "64.0 MiB of 1.00 GiB +64.0 MiB +solver\n")

    def test_a_kernel_without_ptx_is_explained(self) -> None:
        run = self.scenario("long_and_short", RECORDED, closed=True, end="killed", until=has_late_report)
        self.assertRegex(output_of(run, "report", "report"), r"(?s)had not ended.*help\? No.*no PTX.*-arch=sm_90")
