"""An explicit launch runs at the size that was asked for, or not at all and with its reason."""

from harness import FIXED, LIBRARY, Line, PreloadTest, Run

OK, INVALID, UNAVAILABLE, NO_PTX, NOT_ELASTIC, _, _, CAPTURING, LIMIT, NOT_INTERPOSED = range(10)
LOOP, SLICE = 1, 2
SMS, FULL = 32, 32 * 8


class LinkedTest(PreloadTest):
    program = "linked"
    preloaded = ()

    def assert_refused(self, run: Run, status: int, cause: str) -> None:
        self.assertEqual((run.status, run.messages), (0, []))
        self.assertEqual([asked["status"] for asked in run.asked if asked["kernel"] != "other"], [status])
        self.assertIn(cause, run.facts["cause"])
        self.assert_each_ran_once(run)


class LaunchTest(LinkedTest):
    def launch(self, **options: object) -> Line:
        run = self.scenario("explicit_launch", {}, **options)
        self.assert_right(run)
        self.assertEqual((run.modes[0], run.modes[-1]), ("native", "native"))
        return run.launches[1]

    def test_each_kind_of_size(self) -> None:
        for size, workers, percent in (("0.25", FULL, 25), ("0.3", FULL, 25), ("w61", 61, 23), ("8+8", FULL, 25)):
            for kernel in ("plain", "own_loop"):
                with self.subTest(size=size, kernel=kernel):
                    launch = self.launch(size=size, kernel=kernel)
                    self.assertEqual((launch["mode"], launch["grid"]), ("loop", [workers, 1, 1]))
                    self.assertEqual(launch["percent_held"], percent)

    def test_less_than_a_block_on_each_sm_leaves_some_sms_out(self) -> None:
        self.assertEqual(self.launch(size="0.25", block=1024)["grid"], [SMS // 2, 1, 1])

    def test_a_kernel_that_cannot_loop_is_sliced(self) -> None:
        for size, seats in (("0.25", FULL // 4), ("w20", 20), ("w1", 1)):
            run = self.scenario("explicit_launch", {}, size=size, kernel="returns_early", grid=512)
            self.assert_right(run)
            slices = [each for each in run.launches if each["mode"] == "slice"]
            self.assertEqual(slices[0]["count"] * len({each["stream"] for each in slices}), seats)

    def test_a_range_is_reached_by_a_small_grid_too(self) -> None:
        self.assertEqual(self.launch(size="8+8", grid=60)["grid"], [FULL, 1, 1])

    def test_a_new_shares_table_is_written_before_its_launch(self) -> None:
        calls = self.scenario("explicit_launch", {"FAKE_CUDA_TRACE": 1}, size=0.25).recorded("call")
        symbols = [call["symbol"] for call in calls]
        before_launch = symbols[: symbols.index("cuLaunchKernelEx")]
        since_copy = before_launch[max(i for i, each in enumerate(before_launch) if "MemcpyHtoD" in each) :]
        self.assertIn("cuEventQuery", since_copy)

    def test_a_stream_of_another_device_is_refused_and_spoils_nothing(self) -> None:
        run = self.scenario("wrong_device", {}, size=0.5)
        self.assertEqual(([asked["status"] for asked in run.asked], run.modes), ([INVALID, OK], ["loop"]))

    def test_a_first_launch_during_exit_says_so(self) -> None:
        self.assert_refused(self.scenario("request_at_exit", {}, size=0.5), UNAVAILABLE, "exits")

    def test_fixed_also_rewrites_launches_without_a_size(self) -> None:
        for kernel in ("plain", "own_loop"):
            self.assertEqual(
                self.scenario("explicit_launch", FIXED, kernel=kernel, preload=(LIBRARY,)).modes, ["loop"] * 3
            )

    def test_without_a_size_a_stream_alone_stays_native(self) -> None:
        for kernel in ("plain", "own_loop"):
            self.assertEqual(self.launch(kernel=kernel)["mode"], "native")

    def test_a_kernel_with_its_own_loop_needs_no_ptx_and_no_shared_memory(self) -> None:
        launch = self.launch(size="0.5", kernel="own_loop", closed=True)
        self.assertEqual((launch["mode"], launch["shared_bytes"]), ("loop", 0))

    def test_what_cannot_be_met_is_refused(self) -> None:
        self.assert_refused(self.scenario("explicit_launch", {}, size=0.5, closed=True), NO_PTX, "-arch=sm_90")
        self.assert_refused(self.scenario("explicit_launch", {}, size=0.5, kernel="waits"), NOT_ELASTIC, "may wait")
        self.assert_refused(self.scenario("resized", {}, kernel="returns_early"), NOT_ELASTIC, "before a barrier")
        self.assert_refused(self.scenario("resized", {}, grid="65536,32768"), LIMIT, "too many blocks")

    def test_no_policy_changes_other_launches_or_stops_requests(self) -> None:
        for settings in (FIXED, {"ELASTIC_POLICY": "off"}):
            run = self.scenario("explicit_launch", settings, size=0.5)
            self.assertEqual((run.modes, run.facts["preloaded"]), (["native", "loop", "native"], 0))

    def test_preloaded_too_it_is_one_library(self) -> None:
        run = self.scenario("explicit_launch", {**FIXED, "ELASTIC_WORKERS": 7}, size="w61", preload=(LIBRARY,))
        self.assert_right(run)
        self.assertEqual(([each["grid"][0] for each in run.launches], run.facts["preloaded"]), ([7, 61, 7], 1))
        self.assertEqual([run.reported(name)["launches"]["loop"] for name in ("other", "plain")], [2, 1])

    def test_captures(self) -> None:
        self.assert_refused(self.scenario("captured_request", {}, size=0.5), CAPTURING, "capturing")
        for kernel, size, blocks in (("plain", "", 4096), ("own_loop", "", 4096), ("own_loop", "0.25", FULL // 4)):
            run = self.scenario("captured_request", {}, kernel=kernel, size=size)
            self.assert_right(run)
            self.assertEqual([(each["grid"][0], "job" in each) for each in run.launches], [(blocks, False)])

    def test_bad_requests(self) -> None:
        run = self.scenario("bad_requests", {})
        self.assertEqual((run.status, run.messages, run.launches), (0, [], []))
        expected = {
            "no context": (UNAVAILABLE, "no current CUDA context"),
            "no config": (INVALID, "config is null"),
            "no arguments": (INVALID, "arguments"),
            "no struct size": (INVALID, "struct_size"),
            "no function": (INVALID, "no function"),
            "large share": (INVALID, "1.5"),
            "share not a number": (INVALID, "nan"),
            "share and workers": (INVALID, "not both"),
            "SMs past the end": (INVALID, "has 32 SMs"),
            "empty grid": (INVALID, "grid"),
            "large block": (INVALID, "block"),
            "no blocks parameter": (INVALID, "no elastic::Blocks"),
            "negative stream share": (INVALID, "-1"),
            "large weight": (INVALID, "101"),
            "negative latency": (INVALID, "-2"),
            "unknown class": (INVALID, "no class 3"),
            "no job": (INVALID, "job is null"),
            "no info": (INVALID, "info is null"),
            "a later header's field": (INVALID, "does not know"),
            "a later header": (OK, ""),
        }
        self.assertEqual(run.facts.keys(), expected.keys())
        for name, (status, cause) in expected.items():
            with self.subTest(name):
                self.assertEqual(run.facts[name][0], status)
                self.assertIn(cause, run.facts[name][1])


class DescribeTest(LinkedTest):
    def test_modes_occupancy_and_limit(self) -> None:
        for options, modes, reason in (
            ({}, LOOP | SLICE, ""),
            ({"kernel": "returns_early"}, SLICE, "before a barrier"),
            ({"kernel": "own_loop"}, LOOP, "written as a loop"),
            ({"closed": True}, 0, "no PTX"),
        ):
            with self.subTest(**options):
                facts = self.scenario("described", {}, block=512, **options).facts
                self.assertEqual([facts[key] for key in ("modes", "blocks_per_sm", "sms")], [modes, 4, SMS])
                self.assertEqual((facts["name"], facts["limited_by"]), (options.get("kernel", "plain"), "threads"))
                self.assertEqual((reason in facts["reason"], not facts["reason"]), (True, not reason))


class ResizeTest(LinkedTest):
    def helpers(self, size: str, sizes: str) -> list[int]:
        run = self.scenario("resized", {}, size=size, sizes=sizes)
        self.assert_right(run)
        self.assertEqual(run.facts, {"done_before": 0, "done_after": 1, "after_reset": UNAVAILABLE})
        self.assertEqual(len({(each["job"], each["serial"], each["arguments"][0]) for each in run.launches}), 1)
        return [each["grid"][0] for each in run.launches if each["helps"]]

    def test_only_growing_or_moving_takes_helpers(self) -> None:
        self.assertEqual(self.helpers("1", "0.5,w16"), [])
        self.assertEqual(self.helpers("0.25", "0.5,0.125,w100"), [FULL - FULL // 4, FULL - FULL // 8])
        self.assertEqual(self.helpers("0+16", "16+8"), [FULL])

    def test_tables_run_out_and_come_back(self) -> None:
        run = self.scenario("many_jobs", {}, size=0.5)
        self.assertEqual((run.facts["queued"], [asked["status"] for asked in run.asked[-2:]]), (256, [LIMIT, OK]))
        self.assert_each_ran_once(run)


class UnseenTest(LinkedTest):
    program = "linked_late"

    def test_the_symbols_file_is_read(self) -> None:
        for kernel in ("plain", "own_loop", "uses_variables"):
            run = self.scenario("explicit_launch", {}, size="w61", symbol="yes", kernel=kernel)
            self.assert_right(run)
            self.assertEqual(run.modes, ["native", "loop", "native"])

    def test_what_needs_the_hooks_says_so(self) -> None:
        self.assert_refused(self.scenario("explicit_launch", {}, size=0.5), NOT_INTERPOSED, "was not seen")
        self.assertEqual(self.scenario("stream_shares", {}, shares=0.5).facts["gave_up_on"], NOT_INTERPOSED)

    def test_a_capture_is_noticed(self) -> None:
        self.assert_refused(self.scenario("captured_request", {}, size=0.5, symbol="yes"), CAPTURING, "capturing")
