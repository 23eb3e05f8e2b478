"""Batch work that pauses at checkpoints while requests run."""

import signal
import subprocess
import time
from itertools import pairwise

from harness import DEADLINE_SECONDS, FATBIN, INPUTS, Line, PreloadTest, Run, Settings

GRID = 4000
SERVER, BATCH = -2, -1  # their priorities


def has_paused(run: Run) -> bool:
    return [each["waited"] for each in run.recorded("wait")].count(1) >= 20


def has_served_long(run: Run) -> bool:
    return [each["kernel"] for each in run.launches].count("request") >= 2000


def streams_of(run: Run) -> dict[int, Line]:
    """The server's and the batch's, by priority. The first reports may have neither."""
    reported = run.report["streams"] if (run.folder / "report").exists() else []
    unknown = {priority: {"requests": None, "yielded_us": 0} for priority in (SERVER, BATCH)}
    return unknown | {each["priority"]: each for each in reported}


class OneProcessTest(PreloadTest):
    def test_the_batch_pauses_however_a_request_is_awaited(self) -> None:
        for waits, report in (("query", {}), ("event", {"ELASTIC_REPORT": ""})):
            with self.subTest(waits):
                run = self.scenario("server", report, until=has_paused, batch="thread", waits=waits, grid=GRID)
                self.assert_right(run)
                batch = {each["stream"] for each in run.launches if each["kernel"] == "arithmetic"}
                self.assertEqual({each["stream"] for each in run.recorded("wait")}, batch)

    def test_the_report_has_requests_yielding_and_a_missed_target(self) -> None:
        def has_figures(run: Run) -> bool:
            streams = streams_of(run)
            return bool(has_paused(run) and streams[SERVER]["requests"] and streams[BATCH]["yielded_us"])

        run = self.scenario("server", {"ELASTIC_LATENCY_MS": 0.05}, until=has_figures, batch="thread", grid=GRID)
        server, batch = streams_of(run)[SERVER], streams_of(run)[BATCH]
        requests = server["requests"]
        self.assertGreaterEqual(requests["p99_us"], requests["p50_us"])
        self.assertGreater(requests["p50_us"], requests["target_us"])
        self.assertEqual((requests["target_us"], server["yielded_us"], batch["requests"]), (50, 0, None))
        self.assertNotEqual(requests["cause"], "")

    def test_nothing_pauses_for_a_joined_stream_or_a_single_kernel(self) -> None:
        for options in ({"batch": "joined"}, {"batch": "same"}):
            with self.subTest(options):
                run = self.scenario("server", {}, until=has_served_long, grid=GRID, **options)
                self.assert_right(run)
                self.assertEqual(run.recorded("wait"), [])

        def has_timed_many(run: Run) -> bool:
            return int((streams_of(run)[SERVER]["requests"] or {"count": 0})["count"]) > 30

        run = self.scenario("server", {}, until=has_timed_many, batch="thread", kernels=1, grid=GRID)
        self.assertEqual(run.recorded("wait"), [])

    def test_a_long_kernel_is_sliced_for_a_server(self) -> None:
        def has_sliced(run: Run) -> bool:
            return has_served_long(run) and any(each["mode"] == "slice" for each in run.launches)

        self.assert_right(
            self.scenario("server", {}, until=has_sliced, batch="thread", batch_kernel="batch", grid=GRID)
        )

    def test_checkpoints_thin_out_once_requests_have_stopped(self) -> None:
        counts = [(0, 0)]

        def has_few_checkpoints(run: Run) -> bool:
            kernels = [each["kernel"] for each in run.launches]
            if kernels.count("request") < 40 * 100 or len(kernels) < counts[-1][0] + 200:
                return False
            counts.append((len(kernels), len(run.recorded("wait"))))
            launches, waits = (now - before for before, now in zip(*counts[-2:], strict=True))
            return len(counts) > 2 and waits < launches / 2

        self.assert_right(
            self.scenario("server", {}, until=has_few_checkpoints, batch="thread", requests=100, grid=GRID)
        )

    def test_a_server_may_wait_for_the_batch(self) -> None:
        self.assert_right(
            self.scenario("server", {}, until=has_served_long, batch="thread", waits="context", grid=GRID)
        )


class TwoProcessesTest(PreloadTest):
    def setUp(self) -> None:
        self.meeting = self.new_folder()

    def begin(self, scenario: str, settings: Settings, *words: str) -> tuple[Run, "subprocess.Popen[bytes]"]:
        command = [INPUTS / "scenarios", scenario, f"image={FATBIN}", f"grid={GRID}", *words]
        run, process = self.start(command, {"ELASTIC_STATUS_DIR": self.meeting, **settings})
        self.enterContext(process)
        self.addCleanup(process.kill)
        return run, process

    def wait_for_launches(self, run: Run) -> None:
        enough = len(run.launches) + 100
        self.wait_until(lambda: len(run.launches) > enough)

    def is_paused(self) -> bool:
        return any(path.read_bytes()[:4].strip(b"\0") for path in self.meeting.glob("*.pause1"))

    def test_a_batch_goes_on_when_its_server_is_stopped_or_killed_in_a_request(self) -> None:
        batch, batch_process = self.begin("tenant", {}, "kernels=arithmetic")
        for end in (signal.SIGSTOP, signal.SIGKILL):
            _, server = self.begin("server", {"ELASTIC_CLASS": "latency"})

            def stops_in_a_request(server: "subprocess.Popen[bytes]" = server) -> bool:
                server.send_signal(signal.SIGCONT)
                if not self.is_paused():
                    return False
                server.send_signal(signal.SIGSTOP)
                time.sleep(0.01)
                return self.is_paused()

            self.wait_until(stops_in_a_request, 0.001)
            server.send_signal(end)
            self.wait_until(lambda: not self.is_paused())
            self.wait_for_launches(batch)
        batch_process.communicate(timeout=DEADLINE_SECONDS)
        batch.status = batch_process.returncode
        self.assert_right(batch)
        self.assertTrue(any(each["waited"] for each in batch.recorded("wait")))

    def test_a_graph_pauses_between_its_nodes_and_keeps_their_order(self) -> None:
        batch, process = self.begin("graph_tenant", {})
        self.begin("server", {"ELASTIC_CLASS": "latency"})
        self.wait_until(lambda: any(each["waited"] for each in batch.recorded("wait node")))
        self.wait_until(lambda: len(batch.launches) > 2000)
        process.communicate(timeout=DEADLINE_SECONDS)
        self.assertEqual((process.returncode, batch.messages), (0, []))
        tags = [each["arguments"][0] for each in batch.launches]
        self.assertEqual(tags, [1, 2, 3, 4] * (len(tags) // 4))
        self.assertTrue(all(first["end"] <= second["start"] for first, second in pairwise(batch.launches)))

    def test_a_long_kernel_pauses_between_its_slices(self) -> None:
        batch, process = self.begin("tenant", {"FAKE_CUDA_MPS": 1}, "kernels=batch")
        self.begin("server", {"ELASTIC_CLASS": "latency"})
        self.wait_until(lambda: len({each["stream"] for each in batch.recorded("wait") if each["waited"]}) == 2)
        process.communicate(timeout=DEADLINE_SECONDS)
        batch.status = process.returncode
        self.assert_right(batch)
        self.assertEqual({each["mode"] for each in batch.launches}, {"native", "slice"})

    def test_without_mps_its_slices_keep_to_its_stream(self) -> None:
        batch, process = self.begin("tenant", {}, "kernels=batch")
        self.begin("server", {"ELASTIC_CLASS": "latency"})
        self.wait_until(lambda: [each["mode"] for each in batch.launches].count("slice") > 50)
        process.communicate(timeout=DEADLINE_SECONDS)
        batch.status = process.returncode
        self.assert_right(batch)
        self.assertEqual(len({each["stream"] for each in batch.launches + batch.recorded("wait")}), 1)

    def test_a_kernel_that_waited_once_does_not_rule_pauses_out(self) -> None:
        batch, _ = self.begin("tenant", {}, "kernels=arithmetic")
        self.begin("server", {"ELASTIC_CLASS": "latency"}, "has_waited=1")
        self.wait_until(lambda: has_paused(batch))

    def test_only_a_server_makes_the_file(self) -> None:
        self.assert_right(self.scenario("launch", {"ELASTIC_STATUS_DIR": self.meeting}))
        self.assertEqual(list(self.meeting.glob("*.pause1")), [])
