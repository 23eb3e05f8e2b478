"""Limits on memory and time. Time is judged only from above, so that a slow machine cannot fail a test."""

import json
import os
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from harness import FAKE_CUDA, FATBIN, INPUTS, LIBRARY, SANITIZER, Line, PreloadTest, Run, Settings

MIB = 1 << 20
OUT_OF_MEMORY = 2
WAYS = ("plain", "managed", "pitched", "array", "volume", "mipmap", "ordered", "pool", "graph", "mapped", "retained")
LIMITED = {"ELASTIC_MEMORY_LIMIT": "128M"}
REAL_TIME = {"FAKE_CUDA_REAL_TIME": 1}
QUARTER = {**REAL_TIME, "ELASTIC_COMPUTE_LIMIT": "25%", "ELASTIC_POLICY": "off"}
# Of the kernel `batch`.
BLOCKS_OF_A_MILLISECOND = 2000
ASK_NVML = """
import ctypes, json
nvml, device = ctypes.CDLL("libnvidia-ml.so.1"), ctypes.c_void_p()
nvml.nvmlDeviceGetHandleByIndex_v2(0, ctypes.byref(device))
first, second = (ctypes.c_uint64 * 3)(), (ctypes.c_uint64 * 5)()
nvml.nvmlDeviceGetMemoryInfo(device, first)
nvml.nvmlDeviceGetMemoryInfo_v2(device, second)
print(json.dumps({"mib": [each >> 20 for each in (*first, *second[1:])]}))
"""


def statuses(run: Run) -> list[int]:
    return [line["allocation"] for line in run.printed if "allocation" in line]


def answers(run: Run) -> list[Line]:
    return [line for line in run.printed if "total" in line]


def busy_part(launches: list[Line]) -> float:
    span = max(each["end"] for each in launches) - min(each["start"] for each in launches)
    return float(sum(each["end"] - each["start"] for each in launches) / span)


class LimitsTest(PreloadTest):
    def job(self, settings: Settings, name: str = "solver") -> Settings:
        return {**settings, "ELASTIC_JOB": name, "ELASTIC_STATUS_DIR": self.new_folder() / "status"}

    def stay(self, scenario: str, settings: Settings, **options: object) -> tuple[Run, "subprocess.Popen[bytes]"]:
        words = [f"{name}={value}" for name, value in {"image": FATBIN, "stays": 1, **options}.items()]
        run, process = self.start([INPUTS / "scenarios", scenario, *words], settings)
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return run, process


class MemoryTest(LimitsTest):
    def allocate(self, steps: str, settings: Settings = LIMITED) -> Run:
        run = self.scenario("allocate", settings, steps=steps)
        self.assertEqual(run.status, 0, run.messages)
        return run

    def test_no_way_passes_the_limit_and_each_gives_its_memory_back(self) -> None:
        for way in (*WAYS, "managed_pool"):
            with self.subTest(way):
                run = self.allocate(f"{way}:64,{way}:64,{way}:32,plain:1,free,plain:64,free,free,{way}:128")
                self.assertEqual((statuses(run), run.messages), ([0, 0, OUT_OF_MEMORY, OUT_OF_MEMORY, 0, 0], []))

    def test_a_pool_counts_on_its_own_gpu_whichever_stream_asks(self) -> None:
        run = self.allocate("plain:128,second_gpus_pool:128,second_gpus_pool:32", LIMITED)
        self.assertEqual(statuses(run), [0, 0, OUT_OF_MEMORY])

    def test_graphs_whose_launches_are_held_together_take_no_more_than_the_limit(self) -> None:
        run = self.scenario("exhaust", LIMITED | QUARTER, threads=16, way="graph", grid=50 * BLOCKS_OF_A_MILLISECOND)
        self.assertIn(run.facts["pieces"], range(1, 5))
        self.assertLessEqual(run.report["usage"][0]["most_memory_bytes"], 128 * MIB)

    def test_without_a_limit_every_way_passes(self) -> None:
        run = self.allocate(",".join(f"{way}:32" for way in WAYS) + ",ask", {})
        self.assertEqual((set(statuses(run)), run.report["usage"]), ({0}, []))

    def test_the_queries_show_it(self) -> None:
        for value, mib in (("128M", 128), ("1 GiB", 1024), ("0.5gi", 512), ("25%", 4096), ("0.25", 4096), ("1GB", 953)):
            with self.subTest(value):
                [answer] = answers(self.allocate("plain:3,ask", {"ELASTIC_MEMORY_LIMIT": value}))
                self.assertEqual(answer, {"free": (mib - 4) // 2 * 2, "total": mib, "of_device": mib})
        [answer] = answers(self.allocate("ask", {"ELASTIC_MEMORY_LIMIT": "1T"}))
        self.assertEqual(answer["total"], 16384)

    def test_nvml_shows_it_with_what_the_job_holds(self) -> None:
        if SANITIZER:
            self.skipTest("Python is not built with the sanitizer")
        settings = self.job({**LIMITED, "LD_LIBRARY_PATH": f"{FAKE_CUDA / 'lib'}:{FAKE_CUDA / 'nvml'}"})
        run, _ = self.stay("allocate", settings, steps="plain:32")
        self.wait_until(lambda: statuses(run))
        asked = self.execute([sys.executable, "-c", ASK_NVML], settings)
        self.assertEqual(asked.facts["mib"], [128, 96, 32, 128, 0, 96, 32])
        unlimited = self.execute([sys.executable, "-c", ASK_NVML], {"LD_LIBRARY_PATH": settings["LD_LIBRARY_PATH"]})
        self.assertEqual(unlimited.facts["mib"][:3], [16384, 16384, 0])
        probe = "import ctypes; print('{\"has\": %d}' % hasattr(ctypes.CDLL(None), 'nvmlDeviceGetMemoryInfo'))"
        self.assertEqual(self.execute([sys.executable, "-c", probe], LIMITED).facts, {"has": 0})

    def test_what_a_pool_keeps_counts_until_it_is_needed(self) -> None:
        run = self.allocate("ordered:70,free,ask,stream,ordered:70,free,plain:128,free,ordered:1,free,wait,ask")
        self.assertEqual((statuses(run), [each["free"] for each in answers(run)]), ([0, 0, 0, 0], [32, 128]))

    def test_a_graph_needs_only_what_is_live_at_once_and_reuses_it_in_its_stream(self) -> None:
        run = self.allocate("scratch:96,scratch:96,ask,stream,scratch:96,scratch:160,plain:128")
        self.assertEqual((statuses(run), answers(run)[0]["free"]), ([0, 0, 0, OUT_OF_MEMORY, 0], 32))

    def test_a_reset_gives_back_what_ends_with_the_context(self) -> None:
        self.assertEqual(answers(self.allocate("plain:32,array:32,mapped:32,reset,ask"))[0]["free"], 96)

    def test_a_failed_allocation_costs_nothing(self) -> None:
        run = self.allocate("managed:128,managed:128", {**LIMITED, "FAKE_CUDA_FAIL": "cuMemAllocManaged:1"})
        self.assertEqual(statuses(run), [999, 0])

    def test_it_holds_under_off_and_beside_a_wrong_setting(self) -> None:
        path = self.new_folder() / "elastic.toml"
        path.write_text("memory_limit = '128M'\ncolour = 'red'")
        for settings in (
            {**LIMITED, "ELASTIC_POLICY": "off"},
            {**LIMITED, "ELASTIC_WEIGHT": "x"},
            {"ELASTIC_CONFIG": path},
        ):
            self.assertEqual(statuses(self.allocate("plain:128,plain:2", settings)), [0, OUT_OF_MEMORY])

    def test_a_wrong_value_gets_one_line_whatever_the_log(self) -> None:
        for name, values in (
            ("MEMORY", ("lots", "10", "0", "-1G", "150%", "1X", "nan")),
            ("COMPUTE", ("25", "0", "x")),
        ):
            for value in values:
                settings = {f"ELASTIC_{name}_LIMIT": value, "ELASTIC_LOG": "off", "ELASTIC_WEIGHT": "x"}
                [line] = self.allocate("plain:2", settings).messages
                self.assertRegex(line, f"error: ELASTIC_{name}_LIMIT must be .*{value}.* a limit may not hold")

    def test_a_limit_that_cannot_hold_is_not_silent(self) -> None:
        file = self.new_folder() / "file"
        file.write_text("memory_limit = '128M")
        for settings, cause in (
            ({"ELASTIC_CONFIG": file}, "not valid TOML"),
            ({**LIMITED, "LD_LIBRARY_PATH": f"{FAKE_CUDA / 'old'}:{LIBRARY.parent}"}, "the driver lacks"),
            ({**self.job(LIMITED), "ELASTIC_STATUS_DIR": file}, "for each process, and not for the job"),
        ):
            [line] = self.allocate("plain:2", {**settings, "ELASTIC_LOG": "off"}).messages
            self.assertIn(cause, line)

    def test_sixteen_threads_of_four_processes_take_no_more_than_their_jobs_limit(self) -> None:
        settings = self.job({"ELASTIC_MEMORY_LIMIT": "1G"})
        runs = [self.stay("exhaust", settings, threads=16)[0] for _ in range(4)]
        self.wait_until(lambda: all("pieces" in run.facts for run in runs))
        pieces = sum(run.facts["pieces"] for run in runs)
        [answer] = answers(self.allocate("ask", settings))
        self.assertGreater(pieces, 0)
        self.assertLessEqual(32 * pieces + answer["free"], 1024)

    def test_a_killed_process_gives_its_part_back_and_another_job_has_its_own(self) -> None:
        settings = self.job(LIMITED)
        run, process = self.stay("allocate", settings, steps="plain:96")
        self.wait_until(lambda: statuses(run))
        self.assertEqual(statuses(self.allocate("plain:64,plain:32", settings)), [OUT_OF_MEMORY, 0])
        self.assertEqual(statuses(self.allocate("plain:128", {**settings, "ELASTIC_JOB": "other"})), [0])
        process.kill()
        process.wait()
        self.assertEqual(statuses(self.allocate("plain:128", settings)), [0])

    def test_the_accounts_of_old_jobs_are_removed(self) -> None:
        settings = self.job(LIMITED)
        run, _ = self.stay("allocate", settings, steps="plain:2")
        self.wait_until(lambda: statuses(run))
        self.allocate("plain:2", {**settings, "ELASTIC_JOB": "ended"})
        folder = Path(str(settings["ELASTIC_STATUS_DIR"]))
        for path in folder.glob("job-*"):
            os.utime(path, (0, 0))
        self.allocate("plain:2", {**settings, "ELASTIC_JOB": "new"})
        self.assertEqual(len(list(folder.glob("job-*"))), 2)
        self.assertEqual(statuses(self.allocate("plain:128", settings)), [OUT_OF_MEMORY])

    def test_memory_whose_free_is_still_queued_counts_and_is_waited_for(self) -> None:
        run = self.allocate("ordered:96,busy,free,stream,ordered:96,ask,busy,free,stream,ordered:96,ordered:96")
        self.assertEqual((statuses(run), answers(run)[0]["free"]), ([0, 0, 0, OUT_OF_MEMORY], 32))
        self.assertEqual(statuses(self.allocate("graph:96,busy,free,graph:96")), [0, 0])

    def test_the_report_and_the_status_file_have_the_usage_and_the_job(self) -> None:
        run = self.allocate("plain:64,array:32,free", {**LIMITED, "SLURM_JOB_ID": 71})
        [usage] = run.report["usage"]
        figures = [usage[name] // MIB for name in ("memory_bytes", "most_memory_bytes", "memory_limit_bytes")]
        self.assertEqual((figures, usage["compute_limit"], run.report["process"]["job"]), ([64, 96, 128], None, "71"))

        folder = self.new_folder() / "status"
        settings = {"ELASTIC_JOB": "a <job>", "ELASTIC_REPORT": "", "ELASTIC_STATUS_DIR": folder}
        self.stay("allocate", settings, steps="plain:2")

        def status() -> Any:
            return next(
                (each for path in folder.glob("*.json") if (each := json.loads(path.read_text()))["usage"]), None
            )

        self.wait_until(status)
        self.assertEqual((status()["process"]["job"], status()["usage"][0]["memory_bytes"]), ("a <job>", 2 * MIB))


class TimeTest(LimitsTest):
    def test_a_busy_process_gets_no_more_than_its_share(self) -> None:
        for settings, options in (
            ({}, {"launches": 300}),
            ({"ELASTIC_POLICY": "auto"}, {"launches": 300, "streams": 2}),
            ({}, {"launches": 300, "graph": 1}),
            ({}, {"launches": 3000, "grid": BLOCKS_OF_A_MILLISECOND // 10}),
            ({}, {"launches": 12, "grid": 40 * BLOCKS_OF_A_MILLISECOND}),
        ):
            with self.subTest(options):
                run = self.scenario("keep_busy", QUARTER | settings, **{"grid": BLOCKS_OF_A_MILLISECOND, **options})
                self.assertEqual((run.status, run.messages, len(run.launches)), (0, [], options["launches"]))
                self.assertLess(busy_part(run.launches), 0.29)
                [usage] = run.report["usage"]
                self.assertEqual(usage["compute_limit"], 0.25)
                self.assertGreater(usage["gpu_seconds"], 0.28)

    def test_many_streams_of_long_kernels_do_not_run_in_bursts(self) -> None:
        run = self.scenario("keep_busy", QUARTER, launches=48, streams=16, grid=20 * BLOCKS_OF_A_MILLISECOND)
        starts = sorted(each["start"] for each in run.launches)[16:]
        self.assertGreater(min(later - first for first, later in zip(starts, starts[6:], strict=False)), 250e6)
        self.assertLess(busy_part(run.launches), 0.29)

    def test_kernels_of_over_a_second_are_not_taken_to_wait(self) -> None:
        settings = {**QUARTER, "ELASTIC_COMPUTE_LIMIT": "75%"}
        run = self.scenario("keep_busy", settings, launches=2, grid=1200 * BLOCKS_OF_A_MILLISECOND)
        self.assertLess(busy_part(run.launches), 0.87)

    def test_a_long_kernel_counts_in_full_beside_another_stream_and_with_no_launch_after_it(self) -> None:
        for scenario, settings in (
            ("launch_beside_a_long_kernel", {**QUARTER, "ELASTIC_COMPUTE_LIMIT": "99%"}),
            ("keep_busy", QUARTER),
        ):
            with self.subTest(scenario):
                run = self.scenario(scenario, settings, grid=2000 * BLOCKS_OF_A_MILLISECOND)
                self.assertGreater(run.report["usage"][0]["gpu_seconds"], 1.9)

    def test_idle_time_does_not_count_beside_a_stream_that_is_held_up(self) -> None:
        run = self.scenario("launch_beside_a_held_stream", QUARTER)
        self.assertLess(run.report["usage"][0]["gpu_seconds"], run.report["process"]["seconds"] / 8)

    def test_a_process_rests_for_the_work_of_another_in_its_job(self) -> None:
        settings = self.job({**QUARTER, "ELASTIC_COMPUTE_LIMIT": "1%", "ELASTIC_REPORT": ""})

        def is_held(process: "subprocess.Popen[bytes]") -> bool:
            path = Path(str(settings["ELASTIC_STATUS_DIR"]), f"{process.pid}.json")
            return path.exists() and any(each["held_seconds"] > 0 for each in json.loads(path.read_text())["usage"])

        # The rest after one launch of the first is nearly the longest there is. The second has spent nothing.
        for launches, milliseconds in ((3, 280), (1, 1)):
            grid = milliseconds * BLOCKS_OF_A_MILLISECOND
            _, process = self.stay("keep_busy", settings, launches=launches, grid=grid)
            self.wait_until(partial(is_held, process))

    def test_a_kernel_that_waits_for_later_launches_ends_and_stalls_only_once(self) -> None:
        run = self.scenario("wait_in_rounds", QUARTER, rounds=200, launches=3)
        self.assert_right(run)

    def test_so_does_one_that_waits_behind_a_long_queue(self) -> None:
        run = self.scenario("wait_in_rounds", QUARTER, rounds=3, launches=50)
        [line] = run.messages
        self.assertIn("let past the compute limit", line)
        self.assert_each_ran_once(run)

    def test_a_whole_share_adds_nothing_to_a_launch(self) -> None:
        run = self.scenario("keep_busy", {**QUARTER, "ELASTIC_COMPUTE_LIMIT": "100%"}, launches=100)
        self.assertEqual((run.status, run.recorded("timed_event"), run.report["usage"]), (0, [], []))

    def test_a_job_without_a_limit_has_few_of_its_launches_timed(self) -> None:
        settings = self.job({**REAL_TIME, "ELASTIC_POLICY": "off"})
        run = self.scenario("keep_busy", settings, launches=20000, grid=BLOCKS_OF_A_MILLISECOND // 20)
        [usage] = run.report["usage"]
        # Timing each would take two events.
        self.assertLess(len(run.recorded("timed_event")), len(run.launches) / 2)
        self.assertEqual((usage["held_seconds"], usage["compute_limit"]), (0, None))
        self.assertGreater(usage["gpu_seconds"], 0.4)

    def run_capped(self, cap: float, until: Callable[[Run], bool]) -> None:
        path = self.new_folder() / "elastic.toml"
        path.write_text(f"[[rules]]\nkernel = 'bandwidth'\ncap = {cap}\n[[rules]]\nkernel = '*'\nmode = 'partition'")
        # Long enough that a slow host keeps both streams busy.
        run = self.scenario(
            "keep_two_busy", {**REAL_TIME, "ELASTIC_CONFIG": path}, closed=True, until=until, grid=40000
        )
        self.assertEqual(run.status, 0)

    def test_a_cap_holds_for_closed_kernels(self) -> None:
        def is_held(run: Run) -> bool:
            latest = [each for each in run.launches if each["kernel"] == "bandwidth"][-200:]
            return len(latest) == 200 and busy_part(latest) < 0.3

        self.run_capped(0.25, is_held)

    def test_a_cap_leaves_partitions_possible(self) -> None:
        self.run_capped(0.99, lambda run: "partition" in run.modes)
