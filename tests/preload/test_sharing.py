"""Two streams that compete, on the fake driver's toy model of throughput."""

from harness import CUPTI, FAKE_CUDA, Line, PreloadTest, Run, was_profiled

# Far more launches than a trial takes.
STEADY = 1500


def latest(run: Run) -> list[Line]:
    launches = run.launches
    return launches[-STEADY:] if len(launches) >= STEADY else []


def has_divided(run: Run) -> bool:
    return {(each["mode"], each.get("percent_held", 100) < 100) for each in latest(run)} == {("loop", True)}


def has_halved(run: Run) -> bool:
    return {each.get("percent_held") for each in latest(run)} == {50}


def has_tried_and_gone_back(run: Run) -> bool:
    return {each["mode"] for each in latest(run)} == {"native"} and "loop" in run.modes


def has_gone_on_natively(run: Run) -> bool:
    return {(each["kernel"], each["mode"]) for each in latest(run)} == {("arithmetic", "native")}


def has_run_long(run: Run) -> bool:
    return len(run.launches) >= 2 * STEADY


def has_looped(run: Run) -> bool:
    return "loop" in run.modes


def has_looped_in_three_contexts(run: Run) -> bool:
    return len({each["context"] for each in run.launches if each["mode"] == "loop"}) >= 3


def has_replayed_after_looping(run: Run) -> bool:
    launches = run.launches
    first_loop = next((i for i, each in enumerate(launches) if each["mode"] == "loop"), len(launches))
    return [each["kernel"] for each in launches[first_loop:]].count("plain") >= 6


class SharingTest(PreloadTest):
    def test_auto_divides_the_gpu_between_complementary_kernels(self) -> None:
        run = self.scenario("compete", {**CUPTI, "ELASTIC_SEARCH": "full"}, until=has_divided)
        self.assertTrue(was_profiled(run), run.messages)
        self.assert_right(run)
        for name in ("arithmetic", "bandwidth"):
            kernel = run.reported(name)
            self.assertTrue(0.25 <= kernel["share"]["of_gpu"] <= 0.75, kernel)

    def test_it_does_so_without_a_report_too(self) -> None:
        self.assert_right(self.scenario("compete", {"ELASTIC_REPORT": ""}, until=has_divided))

    def test_a_repeated_launch_is_looked_up_again_only_if_its_handles_may_mean_something_else(self) -> None:
        def look_ups_per_launch(name: str, **options: object) -> float:
            run = self.scenario(name, {"ELASTIC_REPORT": "", "FAKE_CUDA_TRACE": 1}, **options)
            self.assert_right(run)
            return [each["symbol"] for each in run.recorded("call")].count("cuStreamGetId") / len(run.asked)

        for stream in ("own", "default"):
            self.assertLess(look_ups_per_launch("launch", times=500, stream=stream), 1)
        self.assertGreaterEqual(look_ups_per_launch("streams", count=100), 1)
        self.assertGreaterEqual(look_ups_per_launch("devices", load="cuLibraryLoadData"), 1)
        self.assertGreaterEqual(look_ups_per_launch("reuse", end="unload"), 1)

    def test_cupti_is_attached_once_by_the_end_of_a_staged_search(self) -> None:
        def has_two_plans(run: Run) -> bool:
            return sum("plan for" in line for line in run.messages) >= 2

        run = self.scenario("compete", {**CUPTI, "ELASTIC_LOG": "debug"}, until=has_two_plans)
        self.assertTrue(was_profiled(run), run.messages)
        self.assertEqual(sum("CUPTI gave" in line for line in run.messages), 1)
        self.assert_each_ran_once(run)

    def test_auto_leaves_rivals_native(self) -> None:
        self.assert_right(self.scenario("compete", {}, until=has_tried_and_gone_back, second="arithmetic_too"))

    def test_equal_gives_halves_even_to_rivals(self) -> None:
        run = self.scenario("compete", {"ELASTIC_POLICY": "equal"}, until=has_halved, second="arithmetic_too")
        self.assert_right(run)
        self.assertEqual([kernel["share"]["of_gpu"] for kernel in run.report["kernels"]], [0.5, 0.5])

    def test_cupti_is_left_to_a_program_or_profiler_that_has_it(self) -> None:
        own = next((FAKE_CUDA / "lib").glob("libcupti.so.*"))
        for settings, options in (({}, {"own_cupti": own}), ({"CUDA_INJECTION64_PATH": "profiler.so"}, {})):
            with self.subTest(**settings, **options):
                run = self.scenario("compete", {**CUPTI, **settings}, until=has_looped, **options)
                self.assert_right(run)
                self.assertEqual(run.recorded("cupti_client"), [])
                self.assertEqual(run.reported("arithmetic")["occupancy"]["source"], "attributes")

    def test_counters_are_read_if_that_is_allowed_and_then_let_go(self) -> None:
        def was_sampled(run: Run) -> bool:
            return all(kernel["load"] for kernel in run.report["kernels"])

        allowed = {"ELASTIC_PM_SAMPLING": "on"}
        logged = self.scenario("compete", {**allowed, "ELASTIC_LOG": "info"}, until=has_looped).messages
        if any("older than 12.6" in line for line in logged):
            self.skipTest("this toolkit has no PM sampling")
        run = self.scenario("compete", allowed, until=has_looped)
        self.assertTrue(was_sampled(run), run.messages)
        self.assert_right(run)
        self.assertEqual(run.reported("arithmetic")["load"], {"warps": 1, "issue": 1, "memory": 0})
        self.assertEqual(run.reported("bandwidth")["load"], {"warps": 1, "issue": 0.05, "memory": 0.9})
        self.assertEqual([len(run.recorded(kind)) for kind in ("counters_taken", "counters_freed")], [1, 1])

    def test_otherwise_the_search_does_without_them(self) -> None:
        for settings in ({}, {"ELASTIC_PM_SAMPLING": "on", "FAKE_CUPTI_NO_COUNTERS": 1}):
            with self.subTest(**settings):
                run = self.scenario("compete", settings, until=has_looped)
                self.assert_right(run)
                self.assertIsNone(run.reported("arithmetic")["load"])
                self.assertEqual(len(run.recorded("counters_taken")), len(run.recorded("counters_freed")))

    def test_a_capture_ends_with_its_stream(self) -> None:
        self.assert_right(self.scenario("compete", {}, until=has_looped, meanwhile="abandon"))

    def test_the_report_tells_of_a_capture_that_never_ends(self) -> None:
        def is_paused(run: Run) -> bool:
            return any("until a stream capture has ended" in line for line in run.messages)

        settings = {"ELASTIC_LOG": "info", "ELASTIC_TIMELINE": "on"}
        run = self.scenario("compete", settings, until=is_paused, meanwhile="leave_open")
        self.assertIn("a stream capture has been open", str(run.report["timeline"]["decisions"]))

    def test_the_planner_breaks_no_capture(self) -> None:
        self.assert_right(self.scenario("compete", {}, until=has_replayed_after_looping, meanwhile="capture"))

    def test_nothing_is_loaded_until_a_waiting_kernel_has_had_its_signal(self) -> None:
        run = self.scenario("compete", {}, until=has_looped, meanwhile="wait")
        self.assert_right(run)
        self.assertLess([each["kernel"] for each in run.launches].index("waits"), run.modes.index("loop"))

    def test_a_blocked_stream_loses_its_share(self) -> None:
        run = self.scenario("compete", {"ELASTIC_POLICY": "equal"}, until=has_gone_on_natively, meanwhile="block")
        self.assert_right(run)

    def test_streams_stay_native_once_one_of_higher_priority_has_launched(self) -> None:
        run = self.scenario("compete", {"ELASTIC_POLICY": "equal"}, until=has_run_long, meanwhile="urgent")
        self.assert_right(run)
        self.assertEqual(set(run.modes), {"native"})
        self.assertIn("higher priority", run.reported("arithmetic")["reason"])

    def test_the_planner_follows_resets(self) -> None:
        settings = {"ELASTIC_SEARCH": "full"}
        self.assert_right(self.scenario("compete", settings, until=has_looped_in_three_contexts, meanwhile="reset"))
