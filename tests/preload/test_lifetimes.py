"""Handles are reused, threads and streams come and go, and processes fork and end."""

import unittest
from itertools import product

from harness import BY_PTX, FIXED, SANITIZER, PreloadTest, Run

POLICIES = ({"ELASTIC_POLICY": "auto"}, FIXED)


def has_looped_plain(run: Run) -> bool:
    return any((each["kernel"], each["mode"]) == ("plain", "loop") for each in run.launches)


def has_taken_a_job_back(run: Run) -> bool:
    jobs = [each["job"] for each in run.launches if each["mode"] == "loop"]
    return len(jobs) > len(set(jobs))


class LifetimesTest(PreloadTest):
    def test_a_load_waits_for_no_running_kernel_and_is_made_later(self) -> None:
        for blocker in ("waits", "lasts"):
            with self.subTest(blocker):
                run = self.scenario("behind", FIXED, until=has_looped_plain, blocker=blocker)
                self.assert_right(run)
                self.assertEqual([each["mode"] for each in run.launches if each["arguments"][0] == 2], ["native"])

    def test_a_reused_handle_runs_its_new_kernel(self) -> None:
        for end, load in product(("unload", "reset", "release", "destroy"), ("cuModuleLoad", "cuLibraryLoadData")):
            with self.subTest(end, load=load):
                run = self.scenario("reuse", FIXED, end=end, load=load, handle="function_of_kernel")
                self.assert_right(run)
                self.assertEqual(run.modes, ["loop"] * 8)
                self.assertLess(len(set(run.facts.values())), len(run.facts), "no handle was reused")

    def test_a_handle_reused_in_a_listing_runs_its_new_kernel(self) -> None:
        run = self.scenario("relisted", FIXED, load="cuLibraryLoadData")
        self.assert_right(run)
        self.assertEqual((run.facts["is_reused"], run.modes), (1, ["loop"]))

    def test_one_kernel_on_two_devices(self) -> None:
        run = self.scenario("devices", FIXED, load="cuLibraryLoadData")
        self.assert_right(run)
        self.assertEqual(
            [(each["mode"], each["context"]) for each in run.launches], [("loop", n) for n in (1, 2, 3, 2)]
        )

    def test_many_threads(self) -> None:
        for settings in POLICIES:
            with self.subTest(**settings):
                run = self.scenario("threads", settings, grid=600)
                self.assert_right(run)
                self.assertEqual(sum(sum(each["launches"].values()) for each in run.report["kernels"]), 960)

    def test_more_streams_than_jobs(self) -> None:
        self.assert_right(self.scenario("streams", FIXED, until=has_taken_a_job_back, count=3000))

    def test_thousands_of_streams_under_the_planner(self) -> None:
        self.assert_right(self.scenario("streams", {}, count=3000))

    @unittest.skipIf(SANITIZER, "a sanitizer has a heap of its own")
    def test_memory_stays_flat_over_a_million_launches(self) -> None:
        for settings in POLICIES:
            with self.subTest(**settings):
                run = self.scenario("churn", {**settings, "FAKE_CUDA_LOG": ""})
                self.assertEqual((run.status, run.messages), (0, []))
                self.assertEqual(run.facts["device_5"], run.facts["device_1"])
                # Keeping each stream, or two pointers for each launch, would take more.
                self.assertLess(run.facts["heap_5"] - run.facts["heap_2"], 6 << 20, run.facts)

    def test_a_forked_child_leaves_the_parent_and_its_report_alone(self) -> None:
        # The address sanitizer's own locks do not survive a fork, so under it a child must not allocate.
        for settings, child in product(POLICIES, ("exec",) if "asan" in SANITIZER else ("exit", "exec")):
            with self.subTest(child, **settings):
                folder = self.new_folder()
                run = self.scenario("forks", {**settings, "ELASTIC_REPORT": folder / "%p"}, child=child)
                self.assert_right(run)
                self.assertEqual(run.facts["child_status"], 7)
                self.assertEqual([path.name for path in folder.iterdir()], [str(run.facts["pid"])])

    def test_the_process_may_end_from_any_thread_while_the_compiler_runs(self) -> None:
        ways = [("return", "main"), *product(("exit", "exec"), ("main", "other"))]
        for (by, thread), after_ms in product(ways, (0, 5, 20, 60)):
            with self.subTest(by, thread=thread, after_ms=after_ms):
                options = {"by": by, "from": thread, "after_ms": after_ms}
                run = self.scenario("ends_while_compiling", {**FIXED, **BY_PTX, "ELASTIC_CACHE_MB": 0}, **options)
                self.assertEqual((run.status, run.messages), (0, []))

    def test_launches_from_exit_handlers_run_and_are_reported(self) -> None:
        run = self.scenario("launches_at_exit", FIXED)
        self.assert_right(run)
        self.assertEqual(run.reported("plain")["launches"]["loop"], 2)
