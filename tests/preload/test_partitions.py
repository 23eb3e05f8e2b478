"""The original code runs in green contexts, in its stream's order, and only while nothing may wait."""

import shutil
import time
from itertools import pairwise

from harness import CUBIN, FIXED, INPUTS, Line, PreloadTest, Run, Settings, has_settled

CONFINED = {**FIXED, "ELASTIC_MODE": "partition"}
STEADY = 600


def latest(run: Run) -> list[Line]:
    launches = run.launches
    return launches[-STEADY:] if len(launches) >= STEADY else []


def is_confined(run: Run) -> bool:
    return has_settled(run) and {each["mode"] for each in latest(run)} == {"partition"}


def is_confined_in_two_contexts(run: Run) -> bool:
    return len({each["context"] for each in run.launches if each["mode"] == "partition"}) >= 2


class PartitionsTest(PreloadTest):
    def listing(self, pattern: str = "*", **more: object) -> Settings:
        path = self.new_folder() / "elastic.toml"
        path.write_text(f"[[rules]]\nkernel = '{pattern}'\nmode = 'partition'")
        return {"ELASTIC_CONFIG": path, **more}

    def assert_in_order(self, run: Run, kernel: str) -> None:
        for earlier, later in pairwise(each for each in run.launches if each["kernel"] == kernel):
            self.assertLessEqual(earlier["arguments"][0], later["arguments"][0])
            self.assertLessEqual(earlier["end"], later["start"])

    def test_auto_gives_listed_closed_kernels_sms_of_their_own_and_remembers_it(self) -> None:
        settings = self.listing(
            ELASTIC_LOG="debug", ELASTIC_PLANS="learn", ELASTIC_SEARCH="full", ELASTIC_CACHE_DIR=self.new_folder()
        )
        for searches in (True, False):
            run = self.scenario("compete", settings, until=is_confined, closed=True)
            self.assertEqual(any("trial of" in line for line in run.messages), searches)
            self.assertEqual([line for line in run.messages if "warning" in line or "fake driver" in line], [])
            self.assert_each_ran_once(run)
            sms = {each["kernel"]: range(each["first_sm"], each["first_sm"] + each["sms"]) for each in latest(run)}
            self.assertEqual(sorted([*sms["arithmetic"], *sms["bandwidth"]]), list(range(32)))
            for kernel in sms:
                self.assert_in_order(run, kernel)
                self.assertEqual(run.reported(kernel)["share"]["sms"], len(sms[kernel]))
                self.assertGreater(run.reported(kernel)["launches"]["partition"], 0)

    def test_so_it_does_in_graphs(self) -> None:
        run = self.scenario("graph_compete", self.listing(ELASTIC_LOG="info"), until=is_confined, closed=True)
        self.assertEqual((run.status, {each["stream_role"] for each in latest(run)}), (0, {"graph"}))
        self.assertEqual([line for line in run.messages if "warning" in line or "fake driver" in line], [])

    def test_a_graph_follows_its_changes_in_a_partition(self) -> None:
        confined, native = (self.scenario("graph_changes", settings) for settings in (CONFINED, {}))
        self.assertEqual((confined.status, confined.messages), (0, []))
        self.assertEqual(*([(each["arguments"], each["grid"]) for each in run.launches] for run in (confined, native)))
        self.assertEqual(confined.modes[:7], ["partition"] * 7)

    def test_every_entry_and_the_default_stream_hop(self) -> None:
        for options in (
            {"stream": "default"},
            {"arguments": "extra"},
            {"load": "cuLibraryLoadData", "handle": "kernel"},
        ):
            with self.subTest(**options):
                run = self.scenario("launch", {**CONFINED, "ELASTIC_WORKERS": 6}, **options)
                self.assert_right(run)
                self.assertEqual([(each["mode"], each["sms"]) for each in run.launches], [("partition", 6)] * 2)

    def test_large_clusters_and_unlisted_closed_kernels_stay_native(self) -> None:
        for options, reason in (({"kernel": "clustered", "grid": "8,9,1"}, "clusters"), ({"closed": True}, "may wait")):
            with self.subTest(reason):
                run = self.scenario("launch", CONFINED, **options)
                self.assert_right(run)
                self.assertEqual(set(run.modes), {"native"})
                self.assertIn(reason, run.report["kernels"][0]["reason"])

    def test_a_name_is_listed_only_in_the_code_of_its_library(self) -> None:
        torch, blas = "_ZN2at6kernelE", "nvjet_tst_64x8"
        for kernel, load, library, mode in (
            (torch, "from_library", "libtorch_cuda.so", "partition"),
            (blas, "from_library", "libcublasLt-0a1b2c3d.so.13", "partition"),
            (blas, "by_library", "libcublasLt.so.13", "partition"),
            (torch, "from_library", "my_extension.so", "native"),
            (blas, "by_library", "libmine.so", "native"),
            (blas, "cuModuleLoadData", "libcublasLt.so.13", "native"),
        ):
            with self.subTest(kernel=kernel, load=load, library=library):
                folder = self.new_folder()
                image = folder / "image"
                image.write_bytes(CUBIN.read_bytes().replace(b"arithmetic_too", kernel.encode()))
                copy = shutil.copy(INPUTS / "libowns_code.so", folder / library)
                run = self.scenario(
                    "launch", CONFINED, closed=True, image=image, kernel=kernel, load=load, library=copy
                )
                self.assert_right(run)
                self.assertEqual(set(run.modes), {mode})

    def test_cufft_is_known_by_its_launches_even_if_a_handle_is_reused(self) -> None:
        for library, mode, names in (
            ("libcufft.so.12", "partition", {"arithmetic", "bandwidth"}),
            ("libmine.so", "native", {"(unknown)"}),
        ):
            with self.subTest(library):
                copy = shutil.copy(INPUTS / "libowns_code.so", self.new_folder() / library)
                run = self.scenario("private_kernels", CONFINED, library=copy)
                self.assertEqual((run.status, run.messages, run.modes), (0, [], [mode] * 2))
                self.assertEqual({kernel["name"] for kernel in run.report["kernels"]}, names)

    def test_they_come_back_once_what_may_wait_has_ended(self) -> None:
        settings = self.listing("[ab]*", ELASTIC_LOG="info")
        run = self.scenario("rivals_after_a_wait", settings, until=is_confined, closed=True, ends="yes")
        self.assert_each_ran_once(run)
        outcomes = [stream["outcome"] for stream in run.report["streams"] if stream["launches"] > STEADY / 4]
        self.assertEqual({(each["mechanism"], each["cause"]) for each in outcomes}, {("partition", "")})

        start = time.monotonic()

        def has_outlasted_a_wait_that_ends(run: Run) -> bool:
            return has_settled(run) and time.monotonic() > start + 3

        run = self.scenario("rivals_after_a_wait", settings, until=has_outlasted_a_wait_that_ends, closed=True)
        self.assertEqual((run.status, set(run.modes)), (0, {"native"}))
        self.assertIn("waits may wait", "".join(run.messages))

    def test_a_kernel_that_may_wait_comes_after_all_confined_work_and_ends_partitions(self) -> None:
        run = self.scenario("interrupted", self.listing("arithmetic", **CONFINED), closed=True)
        self.assert_right(run)
        self.assertEqual(run.modes, ["partition"] * 5 + ["native"] * 2)
        self.assertGreaterEqual(min(each["start"] for each in run.launches[5:]), run.launches[4]["end"])

    def test_a_changed_graph_ends_partitions_only_if_its_new_kernel_may_wait(self) -> None:
        for kernel, mode in (("other", "partition"), ("waits", "native")):
            with self.subTest(kernel):
                run = self.scenario("launch_after_graph_changes", CONFINED, kernel=kernel)
                self.assertEqual((run.status, run.messages), (0, []))
                self.assertEqual([each["mode"] for each in run.launches if each["kernel"] == "arithmetic"], [mode])

    def test_a_harmless_one_waits_for_nothing(self) -> None:
        run = self.scenario("interrupted", CONFINED)
        self.assertEqual(set(run.modes), {"partition"})
        self.assertLess([each["kernel"] for each in run.launches].index("plain"), 4)

    def test_launches_far_beyond_the_rivals_queue_get_the_whole_gpu(self) -> None:
        options = {"closed": True, "first": "arithmetic", "burst": 400}
        run = self.scenario("parting", self.listing(ELASTIC_LOG="info"), until=is_confined, **options)
        self.assert_each_ran_once(run)
        self.assert_in_order(run, "arithmetic")
        self.assertEqual(set(run.modes[-200:]), {"native"})

    def test_a_context_still_ends_by_a_reset_or_its_last_release(self) -> None:
        for end in ("reset", "release"):
            with self.subTest(end):
                run = self.scenario("reuse", CONFINED, end=end)
                self.assert_right(run)
                self.assertEqual(set(run.modes), {"partition"})
                self.assertEqual(len({each["context"] for each in run.launches}), len(run.launches) // 2)
        options = {"closed": True, "meanwhile": "reset"}
        self.assert_right(self.scenario("compete", self.listing(), until=is_confined_in_two_contexts, **options))

    def test_also_while_confined_work_is_running(self) -> None:
        run = self.scenario("released_while_busy", CONFINED)
        self.assert_right(run)
        self.assertEqual((run.modes, run.facts["active"]), (["partition"], 0))

    def test_a_kernel_that_waits_on_another_device_ends_partitions_too(self) -> None:
        run = self.scenario("signal_from_another_device", CONFINED)
        self.assertEqual(run.status, 0)
        self.assertEqual(
            [(each["kernel"], each["mode"]) for each in run.launches], [("plain", "partition"), ("signals", "native")]
        )

    def test_a_stream_that_cannot_be_made_gives_one_warning(self) -> None:
        settings = {**CONFINED, "FAKE_CUDA_FAIL": "cuGreenCtxStreamCreate"}
        run = self.scenario("launch", settings, times=20)
        self.assert_right(run, "no kernel runs in a partition")
        self.assertEqual((set(run.modes), len(run.recorded("injected"))), ({"native"}, 1))

    def test_a_capped_stream_rules_them_out(self) -> None:
        path = self.new_folder() / "elastic.toml"
        path.write_text("[[rules]]\nkernel = 'bandwidth'\ncap = 0.25")
        run = self.scenario("compete", {"ELASTIC_CONFIG": path, "ELASTIC_LOG": "info"}, until=has_settled)
        self.assertEqual(set(run.modes), {"native", "loop"})

    def test_only_a_primary_context_has_partitions(self) -> None:
        run = self.scenario("reuse", CONFINED, end="destroy")
        self.assert_right(run)
        self.assertEqual(set(run.modes), {"native"})

    def test_a_green_context_that_cannot_be_made_gives_one_warning_and_loops_take_over(self) -> None:
        def has_warned_and_looped(run: Run) -> bool:
            return bool(run.messages) and {each["mode"] for each in latest(run)} >= {"loop"}

        run = self.scenario("compete", {"FAKE_CUDA_FAIL": "cuGreenCtxCreate"}, until=has_warned_and_looped)
        self.assert_right(run, "no kernel runs in a partition")
