"""What the driver is given for a launch, under `fixed`, under `off` and for a stream that is alone."""

import re
from itertools import accumulate
from pathlib import Path

from harness import FIXED, PTX, PreloadTest, Settings

TRACED = {"FAKE_CUDA_TRACE": 1}
INVALID_VALUE, INVALID_HANDLE, OUT_OF_RESOURCES, TOO_LARGE, INVALID_CLUSTER_SIZE = 1, 400, 701, 720, 912


def with_workers(workers: int, **more: object) -> Settings:
    return {**FIXED, "ELASTIC_WORKERS": workers, **more}


class RewrittenTest(PreloadTest):
    def test_every_listed_mechanism_can_be_asked_for_runs_each_block_once_and_is_reported(self) -> None:
        listing = Path(__file__).parents[2] / "libelastic/launch/mechanisms/list.h"
        names = re.findall(r"X\((\w+), \w+\)", listing.read_text())
        self.assertIn("loop", names)
        for name in names:
            with self.subTest(name):
                run = self.scenario("launch", {**FIXED, "ELASTIC_MODE": name})
                self.assert_right(run)
                self.assertEqual(run.reported("plain")["launches"][name], 2)

    def test_a_loop_launch_has_the_workers_asked_for_but_no_more_than_blocks(self) -> None:
        for workers, launched in ((1, 1), (61, 61), (1000, 385)):
            with self.subTest(workers=workers):
                run = self.scenario("launch", with_workers(workers), grid="11,7,5", block="8,4,2")
                self.assert_right(run)
                self.assertEqual(
                    [(each["mode"], each["grid"]) for each in run.launches], [("loop", [launched, 1, 1])] * 2
                )

    def test_slices_tile_the_grid_and_keep_the_streams_order(self) -> None:
        for kernel, more in (("returns_early", {}), ("plain", {"ELASTIC_MODE": "slice"})):
            with self.subTest(kernel):
                run = self.scenario("launch", with_workers(61, **more), kernel=kernel, grid="11,7,5")
                self.assert_right(run)
                self.assertEqual(run.modes, ["slice"] * 14)
                first, second = ([each for each in run.launches if each["arguments"][0] == tag] for tag in (1, 2))
                self.assertLessEqual(max(each["end"] for each in first), min(each["start"] for each in second))

    def test_slices_hold_whole_clusters(self) -> None:
        for options in ({"kernel": "clustered"}, {"cluster": "2,3,1", "entry": "cuLaunchKernelEx"}):
            with self.subTest(**options):
                run = self.scenario("launch", with_workers(61), grid="10,9,4", times=1, **options)
                self.assert_right(run)
                seen = [(each["mode"], each["cluster"], each["count"]) for each in run.launches]
                self.assertEqual(seen, [("slice", [2, 3, 1], 10)] * 6)

    def test_resized_blocks_keep_their_logical_shape(self) -> None:
        run = self.scenario("launch", with_workers(5, ELASTIC_BLOCK_THREADS=96), block="4,3,2", times=1)
        self.assert_right(run)
        self.assertEqual([(each["block"], each["logical_block"]) for each in run.launches], [([96, 1, 1], [4, 3, 2])])

    def test_a_grid_past_32_bits_takes_several_windows(self) -> None:
        for mode in ("loop", "slice"):
            with self.subTest(mode):
                run = self.scenario(
                    "launch", with_workers(2**31 - 1, ELASTIC_MODE=mode), grid="100003,50021,1", times=1
                )
                self.assert_right(run)
                self.assertEqual(run.modes, [mode] * 5)

    def test_large_dynamic_shared_memory_follows_the_originals_limit(self) -> None:
        run = self.scenario("launch", FIXED, shared=100_000, allow_shared=100_000, times=1)
        self.assert_right(run)
        self.assertEqual(run.modes, ["loop"])
        self.assertGreater(run.launches[0]["shared_bytes"], 100_000)

    def test_shared_memory_that_leaves_the_loop_no_room_still_runs(self) -> None:
        run = self.scenario("launch", FIXED, shared=227 << 10, allow_shared=227 << 10, times=1)
        self.assert_right(run)
        self.assertEqual({each["shared_bytes"] for each in run.launches}, {227 << 10})


class NativeTest(PreloadTest):
    def test_off_and_a_stream_alone_add_nothing_but_questions(self) -> None:
        def actions(settings: Settings, **options: object) -> list[str]:
            run = self.scenario(
                "launch", {**settings, **TRACED, "ELASTIC_REPORT": ""}, kernel="arithmetic", times=200, **options
            )
            self.assert_right(run)
            self.assertEqual((set(run.modes), run.facts["new_threads"]), ({"native"}, 0))
            harmless = ("Get", "PushCurrent", "PopCurrent", "PrimaryCtxRe")
            return [call["symbol"] for call in run.recorded("call") if not any(s in call["symbol"] for s in harmless)]

        without_library = actions({}, preload=())
        for policy in ("off", "auto", "equal"):
            with self.subTest(policy):
                self.assertEqual(actions({"ELASTIC_POLICY": policy}), without_library)

    def test_what_cannot_be_rewritten_is_native_with_its_reason(self) -> None:
        for reason, options in (
            ("cooperative", {"entry": "cuLaunchCooperativeKernel"}),
            ("cooperative", {"entry": "cuLaunchKernelEx", "attribute": "cooperative"}),
            ("dependent launch", {"entry": "cuLaunchKernelEx", "attribute": "dependent"}),
        ):
            with self.subTest(**options):
                run = self.scenario("launch", FIXED, grid=64, times=1, **options)
                self.assert_right(run)
                self.assertEqual(run.modes, ["native"])
                self.assertEqual(run.launches[0]["cooperative"], reason == "cooperative")
                self.assertIn(reason, run.reported("plain")["reason"])

    def test_a_capture_stays_valid_while_another_stream_brings_a_new_kernel(self) -> None:
        for first in ("capture", "launch"):
            with self.subTest(first=first):
                run = self.scenario("captured", FIXED, first=first)
                self.assert_right(run)
                of_plain = [each["mode"] for each in run.launches if each["kernel"] == "plain"]
                self.assertEqual(of_plain[-3:], ["loop"] * 3)

    def test_an_invalid_launch_gets_the_drivers_own_error(self) -> None:
        for status, options in (
            (INVALID_VALUE, {"grid": "0"}),
            (INVALID_VALUE, {"grid": "1,65536"}),
            (INVALID_VALUE, {"grid": str(2**31)}),
            (INVALID_VALUE, {"block": "0"}),
            (INVALID_VALUE, {"block": "1025"}),
            (INVALID_VALUE, {"block": "1,1,65"}),
            (INVALID_VALUE, {"block": "64,32"}),
            (INVALID_VALUE, {"shared": (48 << 10) + 1}),
            (INVALID_VALUE, {"arguments": "none"}),
            (INVALID_VALUE, {"arguments": "both"}),
            (OUT_OF_RESOURCES, {"arguments": "short_extra"}),
            (INVALID_HANDLE, {"function": "null"}),
            (TOO_LARGE, {"entry": "cuLaunchCooperativeKernel"}),
            (INVALID_CLUSTER_SIZE, {"kernel": "clustered", "grid": "3,3"}),
            (INVALID_CLUSTER_SIZE, {"entry": "cuLaunchKernelEx", "cluster": "0"}),
            (INVALID_CLUSTER_SIZE, {"entry": "cuLaunchKernelEx", "cluster": "32"}),
            (INVALID_CLUSTER_SIZE, {"entry": "cuLaunchKernelEx", "kernel": "clustered", "grid": "4,3", "cluster": "2"}),
        ):
            with self.subTest(**options):
                run = self.scenario("launch", FIXED, **options)
                self.assertEqual(([asked["status"] for asked in run.asked], run.messages), ([status] * 2, []))
                self.assertEqual(run.launches, [])


class ReportTest(PreloadTest):
    def test_it_counts_logical_launches_and_gives_the_occupancy(self) -> None:
        run = self.scenario("launch", with_workers(61), kernel="returns_early", times=3, block=128)
        kernel = run.reported("returns_early")
        self.assertEqual((run.report["version"], run.report["policy"], len(run.report["kernels"])), (1, "fixed", 1))
        self.assertEqual(kernel["launches"], {"native": 0, "loop": 0, "slice": 3, "partition": 0, "priority": 0})
        self.assertIn("may return before a barrier", kernel["reason"])
        expected = {"source": "attributes", "blocks_per_sm": 16, "fraction": 1, "block_threads": 128}
        self.assertEqual({name: kernel["occupancy"][name] for name in expected}, expected)

    def test_its_name_takes_the_process_id(self) -> None:
        folder = self.new_folder()
        run = self.scenario("launch", {"ELASTIC_REPORT": folder / "report-%p.json"})
        self.assertEqual([path.name for path in folder.iterdir()], [f"report-{run.facts['pid']}.json"])

    def test_odd_kernel_names_stay_text(self) -> None:
        for name in ("$odd_$name", "%s%n", "k" * 5000):
            with self.subTest(name[:20]):
                image = self.new_folder() / "odd.ptx"
                image.write_text(PTX.read_text().replace(".entry plain(", f".entry {name}("))
                run = self.scenario("launch", {**FIXED, "ELASTIC_LOG": "debug"}, image=image, kernel=name)
                self.assert_each_ran_once(run)
                self.assertEqual(sum(run.reported(name)["launches"].values()), 2)
                self.assertIn(name[:100], "".join(run.messages))


class ThreadsTest(PreloadTest):
    def test_no_other_threads_work_comes_between_the_slices_of_a_launch(self) -> None:
        slices_a_launch = 4
        for fills in ("same", "legacy"):
            with self.subTest(fills):
                settings = with_workers(16, ELASTIC_MODE="slice", **TRACED)
                run = self.scenario("shared_stream", settings, grid=16 * slices_a_launch, fills=fills)
                self.assert_right(run)
                self.assertIn("slice", run.modes)
                sliced = {each["arguments"][0] for each in run.launches if each["mode"] == "slice"}
                expected = [slices_a_launch if asked["tag"] in sliced else 1 for asked in run.asked]
                calls = [call["symbol"] for call in run.recorded("call")]
                order = "".join("L" if "Launch" in each else "F" if "MemsetD8" in each else "" for each in calls)
                between_launches = {0, *accumulate(expected)}
                launched_at_fills = set(accumulate(len(launches) for launches in order.split("F")))
                self.assertLessEqual(launched_at_fills, between_launches)
