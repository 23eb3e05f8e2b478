"""Graphs run as the program last changed them, in its order, and get shares."""

from collections import defaultdict
from itertools import groupby, pairwise

from harness import FIXED, OTHER_ARGUMENTS, Line, PreloadTest, Run

TAGS_AFTER_CHANGES = [1, 2, 3, 2, 3, 4, 5, 4, 5, 6, 7, 6, 7, 6, 8]
PROGRAM_GAVE_UP = 3
# Far more launches than a trial takes.
STEADY = 400


def tags_of(run: Run) -> list[int]:
    return [launch["arguments"][0] for launch in run.launches]


def overlaps(launches: list[Line]) -> bool:
    return any(later["start"] < earlier["end"] for earlier, later in pairwise(launches))


def latest(run: Run) -> list[Line]:
    launches = [each for each in run.launches if each["kernel"] != "plain"]
    return launches[-STEADY:] if len(launches) >= STEADY else []


def has_divided(run: Run) -> bool:
    return {(each["mode"], each.get("percent_held", 100) < 100) for each in latest(run)} == {("loop", True)}


def has_tried_and_gone_back(run: Run) -> bool:
    """A search is also native while it waits for credit."""
    urgent = {each["kernel"] for each in run.launches if each.get("urgent")}
    return {each["mode"] for each in latest(run)} == {"native"} and len(urgent) == 2


class GraphsTest(PreloadTest):
    def assert_sound(self, run: Run) -> None:
        self.assertEqual((run.status, run.messages), (0, []))
        by_job = defaultdict(list)
        for launch in run.launches:
            self.assertEqual(launch["arguments"][1:], OTHER_ARGUMENTS)
            by_job[launch.get("job")].append(launch)
        self.assertEqual([job for job, launches in by_job.items() if job and overlaps(launches)], [])

    def assert_follows_changes(self, run: Run) -> None:
        self.assertEqual(tags_of(run), TAGS_AFTER_CHANGES)
        blocks = [(launch.get("logical_grid") or launch["grid"])[0] for launch in run.launches]
        self.assertEqual(blocks, [777 if tag == 3 else 20000 for tag in TAGS_AFTER_CHANGES])
        self.assertFalse(overlaps(run.launches))

    def test_a_graph_that_is_alone_runs_native_and_is_counted(self) -> None:
        run = self.scenario("graph_changes", {})
        self.assert_sound(run)
        self.assert_follows_changes(run)
        self.assertEqual(set(run.modes), {"native"})
        self.assertEqual(run.reported("plain")["launches"]["native"], len(TAGS_AFTER_CHANGES))

    def test_changes_are_mirrored_or_end_the_shadow_and_replays_keep_their_order(self) -> None:
        for load, handle in (("cuModuleLoad", "function"), ("cuLibraryLoadData", "function_of_kernel")):
            with self.subTest(load):
                run = self.scenario("graph_changes", FIXED, load=load, handle=handle)
                self.assert_sound(run)
                self.assert_follows_changes(run)
                self.assertEqual(run.modes, ["loop"] * 7 + ["native"] * 4 + ["loop"] * 2 + ["native"] * 2)
                self.assertEqual(run.reported("plain")["launches"]["loop"], 9)

    def test_a_captured_kernel_is_known_by_a_function_that_the_program_never_held(self) -> None:
        run = self.scenario("captured", FIXED, first="capture", load="cuLibraryLoadData", handle="kernel")
        self.assert_right(run)
        self.assertEqual([each["mode"] for each in run.launches if each["stream_role"] == "graph"], ["loop"] * 2)

    def test_a_replaced_kernel_may_be_unloaded_and_the_context_may_end(self) -> None:
        run = self.scenario("graph_outlives_module", FIXED)
        self.assert_sound(run)
        self.assertEqual((tags_of(run), run.modes), ([1, 2, 3, 2], ["loop"] * 4))

    def test_a_kernel_that_needs_slices_stays_native_beside_one_that_loops(self) -> None:
        run = self.scenario("graph_outlives_module", FIXED, beside="returns_early")
        self.assert_sound(run)
        self.assertEqual(run.modes, ["loop", "native"] * 2)
        self.assertIn("sliced", run.reported("returns_early")["reason"])

    def test_jobs_come_back_once_their_work_has_ended(self) -> None:
        run = self.scenario("graph_churn", FIXED, rounds=2500)
        self.assert_sound(run)
        self.assertEqual(run.modes, ["loop"] * 2500)
        self.assertEqual(len({launch["job"] for launch in run.launches[:10]}), 10)

    def test_complementary_kernels_get_shares(self) -> None:
        for how in ("streams", "branches"):
            with self.subTest(how):
                self.assert_sound(self.scenario("graph_compete", {}, until=has_divided, where=how))

    def test_branches_get_shares_however_many_replays_are_queued(self) -> None:
        for depth in (1, 40):
            with self.subTest(depth=depth):
                self.assert_sound(self.scenario("graph_compete", {}, until=has_divided, where="branches", depth=depth))

    def test_a_deep_queue_gets_few_replays_of_each_plan_on_trial(self) -> None:
        options = {"where": "branches", "second": "arithmetic_too", "depth": 100}
        run = self.scenario("graph_compete", {}, until=has_tried_and_gone_back, **options)
        self.assert_sound(run)
        replays = [each for each in run.launches if each["kernel"] == "arithmetic"]
        bursts = [
            len(list(same))
            for job, same in groupby(replays, lambda each: (each["mode"], each["grid"]))
            if job[0] == "loop"
        ]
        self.assertLess(max(bursts), 50)

    def test_a_graph_may_be_destroyed_while_its_branches_are_on_trial(self) -> None:
        def has_tried_many(run: Run) -> bool:
            return sum("trial of native | native" in line for line in run.messages) >= 5 and "loop" in run.modes

        run = self.scenario(
            "graph_compete", {"ELASTIC_LOG": "debug"}, until=has_tried_many, where="branches", lifetime=100
        )
        self.assertEqual(
            (run.status, [line for line in run.messages if " debug: " not in line and " info: " not in line]), (0, [])
        )

    def test_equal_gives_branches_halves_and_leaves_the_node_that_joins_them(self) -> None:
        run = self.scenario("graph_compete", {"ELASTIC_POLICY": "equal"}, until=has_divided, where="branches")
        self.assert_sound(run)
        self.assertEqual({each["percent_held"] for each in latest(run)}, {50})
        self.assertEqual({each["mode"] for each in run.launches if each["kernel"] == "plain"}, {"native"})

    def test_branches_that_gain_nothing_go_back_to_native(self) -> None:
        options = {"where": "branches", "second": "arithmetic_too"}
        run = self.scenario("graph_compete", {}, until=has_tried_and_gone_back, **options)
        self.assert_sound(run)
        # Each was urgent in a trial beside the other's own launch, which must then have its own priority back.
        urgent = {(each["kernel"], each["mode"]) for each in run.launches if each.get("urgent")}
        self.assertEqual(urgent, {("arithmetic", "loop"), ("arithmetic_too", "loop")})

    def test_whichever_call_fails_each_replay_runs_once_as_it_stood(self) -> None:
        calls = self.scenario("graph_changes", {**FIXED, "FAKE_CUDA_TRACE": 1}).recorded("call")
        self.assertIn("cuGraphClone", [call["symbol"] for call in calls])
        for number, call in enumerate(calls, start=1):
            if not call["symbol"].startswith(("cuGraph", "cuEvent", "cuStreamWaitEvent")):
                continue
            with self.subTest(call["symbol"], number=number):
                run = self.scenario("graph_changes", {**FIXED, "FAKE_CUDA_FAIL": number})
                if run.status != PROGRAM_GAVE_UP:
                    self.assertEqual(run.status, 0)
                    self.assertEqual([line for line in run.messages if "run native" not in line], [])
                    self.assert_follows_changes(run)
