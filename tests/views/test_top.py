"""`elastic top`, on status files that name real processes."""

import json
import os
import subprocess
import time
import unittest
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import made_up_reports as reports
from made_up_reports import Report
from view_case import DEADLINE_SECONDS, ELASTIC, ViewCase


def status_of(pid: int) -> Report:
    status = reports.status()
    start_ticks = int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[19])
    status["process"].update(pid=pid, start_ticks=start_ticks)
    return status


def status_of_the_dead() -> Report:
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        return status_of(process.pid)


class TopCase(ViewCase):
    def publish(self, status: Report) -> Path:
        return self.save(status, "partial").rename(self.folder / f"{status['process']['pid']}.json")

    def listed(self) -> Any:
        return json.loads(self.output_of("top", "--json"))["processes"]


class TopTest(TopCase):
    def test_a_pipe_gets_one_snapshot(self) -> None:
        self.publish(status_of(os.getpid()))
        table = self.output_of("top")
        self.assertIn(f"./app --frames 500\npid {os.getpid()}, policy auto", table)
        self.assertRegex(table, r"13 +solver +0 +500 +- +#{9}\. 90% +loop +75% of each of SMs 0-131\n")
        self.assertNotIn("\x1b", table)
        self.assertEqual([process["streams"] for process in self.listed()], [reports.status()["streams"]])

    def test_usage_comes_first_with_a_total_for_each_job(self) -> None:
        for pid in (os.getpid(), os.getppid()):
            self.publish(reports.tenant(pid, "a\x1b[2J\njob"))
        table = self.output_of("top")
        row = r" *\d+ +GPU-0f3c +1.25 s +25% +2.50 s +1.50 GiB of 10.0 GiB +2.00 GiB +a\?\[2J\?job\n"
        self.assertRegex(table, rf"^ *PID .*\n({row}){{2}} *all +GPU-0f3c +2.50 s +5.00 s +3.00 GiB +a")
        self.assertNotIn("\x1b", table)
        process = self.listed()[0]
        self.assertEqual(
            (process["process"]["job"], process["usage"]), ("a\x1b[2J\njob", reports.tenant(1, "")["usage"])
        )

    def test_a_terminal_follows_changes(self) -> None:
        status = status_of(os.getpid())
        with self.on_terminal("top") as screen:
            self.assertIn("\x1b[H", screen.read_until("No process shows its status"))
            for progress in (0.42, 0.77):
                status["streams"][0]["progress"] = progress
                self.publish(status)
                screen.read_until(f"{progress:.0%}")
        with self.on_terminal("top", "--once") as screen:
            self.assertNotIn("\x1b[H", screen.read_until("77%"))

    def test_the_dead_are_removed_even_if_their_id_is_reused(self) -> None:
        reused = status_of(os.getpid())
        reused["process"]["start_ticks"] -= 1
        self.publish(reused)
        self.publish(status_of_the_dead())
        self.assertEqual((self.listed(), list(self.folder.iterdir())), ([], []))

    def test_other_files_are_left_alone(self) -> None:
        self.publish(status_of_the_dead() | {"kernels": reports.least()["kernels"]})
        self.save(b"notes", f"{status_of_the_dead()['process']['pid']}.json")
        self.save(b"notes", "notes.json")
        os.mkfifo(self.folder / "1.json")
        self.assertEqual((self.listed(), len(list(self.folder.iterdir()))), ([], 4))

    def test_a_damaged_file_is_named_and_does_not_stop_it(self) -> None:
        self.publish(status_of(os.getpid()))
        damaged = self.save(b'{"version": 1, "ker', f"{os.getppid()}.json")
        result = self.run_elastic("top")
        self.assertEqual((result.returncode, result.stderr), (0, f"elastic: {damaged} is cut short\n"))
        self.assertIn("solver", result.stdout)

    def test_a_missing_folder_is_empty_and_a_file_is_no_folder(self) -> None:
        self.environment["ELASTIC_STATUS_DIR"] = str(self.folder / "status")
        self.assertEqual(self.listed(), [])
        self.save(b"", "status")
        self.assert_fails(1, "Not a directory", "top")

    def test_bad_usage(self) -> None:
        self.assert_fails(2, "excludes", "top", "--json", "--prometheus")
        self.assert_fails(2, "excludes", "top", "--once", "--interval", "2")
        self.assert_fails(2, "--interval", "top", "--interval", "0")
        self.assert_fails(1, "cannot write", "top", "--output", self.folder / "a/b")

    def test_a_file_is_replaced_and_never_rewritten_in_place(self) -> None:
        output = self.folder / "elastic.prom"
        self.assertEqual(self.output_of("top", "--prometheus", "--output", output), "")
        self.publish(status_of(os.getpid()))
        command: list[str | Path] = [ELASTIC, "top", "--prometheus", "--interval", "1", "--output", output]
        with output.open() as earlier, subprocess.Popen(command, env=self.environment) as process:
            try:
                self.wait_for("elastic_processes 1\n", output)
                (self.folder / f"{os.getpid()}.json").unlink()
                self.assertIn("elastic_processes 0\n", earlier.read())
                self.wait_for("elastic_processes 0\n", output)
            finally:
                process.kill()

    def test_requests_and_yielding_are_metrics(self) -> None:
        self.publish(status_of(os.getpid()) | {"streams": reports.server_and_batch()})
        text = self.output_of("top", "--prometheus")
        self.assertRegex(text, r'elastic_stream_request_p99_seconds\{.*stream="13".*\} 0\.0027\n')
        self.assertRegex(text, r'elastic_stream_yielded_seconds_total\{.*stream="14".*\} 1\.5\n')

    def wait_for(self, text: str, path: Path) -> None:
        deadline = time.monotonic() + DEADLINE_SECONDS
        while text not in path.read_text():
            self.assertLess(time.monotonic(), deadline, f"{text} never came")
            time.sleep(0.05)


@unittest.skipUnless(find_spec("prometheus_client"), "Prometheus's Python client is not installed")
class PrometheusTest(TopCase):
    def test_its_own_parser_reads_the_figures_and_any_label(self) -> None:
        name = 'a "b"\\n\\\nc} é'
        status = status_of(os.getpid())
        status["streams"] = [reports.stream(13, name, 0.9, 0.75), reports.stream(14, "", None, None)]
        self.publish(status)
        self.publish(status_of(os.getppid()))
        parse = import_module("prometheus_client.parser").text_string_to_metric_families
        families = list(parse(self.output_of("top", "--prometheus")))
        self.assertEqual(len({family.name for family in families}), len(families), "a metric's samples are apart")
        self.assertEqual({family.type for family in families}, {"gauge", "counter"})

        def values(metric: str, **labels: str) -> list[float]:
            wanted = {"pid": str(os.getpid()), **labels}.items()
            samples = (sample for family in families for sample in family.samples)
            return [one.value for one in samples if one.name == f"elastic_{metric}" and wanted <= one.labels.items()]

        self.assertEqual(values("process_info", program="app", policy="auto"), [1])
        self.assertEqual(values("process_energy_joules_total"), [1600])
        self.assertEqual(values("stream_launches_total", gpu="GPU-0f3c"), [500, 500])
        self.assertEqual(values("stream_progress_ratio", name=name), [0.9])
        self.assertEqual(values("stream_share_ratio"), [0.75])
        self.assertEqual(values("stream_mode", mode="native"), [0, 1])

    def test_usage_is_labelled_with_the_job_and_a_limit_is_absent_if_there_is_none(self) -> None:
        job = 'a",job="b\\\n} é'
        self.publish(reports.tenant(os.getpid(), job))
        unlimited = reports.tenant(os.getppid(), "other")
        unlimited["usage"][0].update(compute_limit=None, memory_limit_bytes=None)
        self.publish(unlimited)
        parse = import_module("prometheus_client.parser").text_string_to_metric_families
        samples = [one for family in parse(self.output_of("top", "--prometheus")) for one in family.samples]
        labels = {"pid": str(os.getpid()), "gpu": "GPU-0f3c-77aa", "job_name": job}
        expected = {
            "elastic_usage_gpu_seconds_total": 1.25,
            "elastic_usage_held_seconds_total": 2.5,
            "elastic_usage_memory_bytes": 3 << 29,
            "elastic_usage_memory_peak_bytes": 2 << 30,
            "elastic_usage_compute_limit_ratio": 0.25,
            "elastic_usage_memory_limit_bytes": 10 << 30,
        }
        self.assertEqual({one.name: one.value for one in samples if one.labels == labels}, expected)
        of_other = {one.name for one in samples if one.labels.get("job_name") == "other"}
        self.assertEqual(of_other, {"elastic_process_info", *(name for name in expected if "limit" not in name)})
