"""What a program sets for a stream holds for its ordinary launches, and changes no other stream's."""

from harness import LIBRARY, PreloadTest, Run, has_settled

INFO = {"ELASTIC_LOG": "info"}
STEADY = 200


def held(run: Run, kernel: str) -> set[int]:
    """The percentages of the GPU that its latest launches had; 0 for native."""
    return {each.get("percent_held", 0) for each in run.launches[-STEADY:] if each["kernel"] == kernel}


def is_divided(run: Run) -> bool:
    kernels = {each["kernel"] for each in run.launches[-STEADY:]}
    return has_settled(run) and len(kernels) == 2 and all(len(held(run, each) | {0}) == 2 for each in kernels)


class SharesTest(PreloadTest):
    program = "linked"
    preloaded = ()

    def in_order(self, run: Run, *fields: str) -> list[tuple[object, ...]]:
        launches = sorted(run.launches, key=lambda each: each["arguments"][0])
        return [tuple(each.get(field) for field in fields) for each in launches]

    def partitions(self, **options: object) -> list[tuple[object, ...]]:
        path = self.new_folder() / "elastic.toml"
        path.write_text("[[rules]]\nkernel = 'plain'\nmode = 'partition'")
        run = self.scenario("stream_shares", {"ELASTIC_CONFIG": path}, closed=True, **options)
        self.assert_right(run)
        return self.in_order(run, "first_sm", "sms")

    def test_launches_keep_the_share_that_they_were_made_under(self) -> None:
        run = self.scenario("stream_shares", {}, shares="0.25,0.75")
        self.assert_right(run)
        self.assertEqual(self.in_order(run, "mode", "percent_held"), [("loop", 25), ("loop", 75), ("native", None)])
        self.assertEqual(run.facts, {"misses": 0, "reason": ""})

    def test_a_grid_within_the_share_needs_nothing(self) -> None:
        run = self.scenario("stream_shares", {}, shares=0.25, grid=64, closed=True)
        self.assert_right(run)
        self.assertEqual((run.modes, run.facts["misses"]), (["native"] * 2, 0))

    def test_closed_kernels_get_partitions_that_do_not_overlap(self) -> None:
        self.assertEqual(self.partitions(shares="0.25,0.75"), [(0, 8), (8, 24), (None, None)])

    def test_a_graph_that_cannot_wait_leaves_them_possible(self) -> None:
        self.assertEqual(self.partitions(shares=0.25, after_graph="yes")[1], (0, 8))

    def test_streams_join_partitions_when_there_are_no_more(self) -> None:
        ranges = self.partitions(shares=",".join(["0.0625"] * 16))[:-1]
        self.assertEqual((len(set(ranges)), max(map(ranges.count, ranges))), (12, 2))

    def test_a_launch_that_cannot_be_held_is_counted(self) -> None:
        run = self.scenario("stream_shares", {"ELASTIC_LOG": "error"}, shares=0.25, closed=True)
        self.assert_right(run)
        self.assertEqual((run.modes, run.facts["misses"]), (["native"] * 2, 1))
        self.assertIn("no PTX", run.facts["reason"])

    def test_so_is_a_graph(self) -> None:
        run = self.scenario("captured_request", {}, share=0.25)
        self.assert_right(run, warning="not held to its stream's share")
        self.assertEqual(run.facts["misses"], 1)


class SchedulerTest(PreloadTest):
    program = "linked"
    preloaded = ()

    def test_linking_alone_changes_nothing(self) -> None:
        run = self.scenario("asking_rivals", {"ELASTIC_REPORT": ""}, rounds=3000)
        self.assert_right(run)
        self.assertEqual((set(run.modes), run.facts["threads"]), ({"native"}, 1))
        self.assertIn("only linked", self.scenario("asking_rivals", {}, rounds=1).reported("arithmetic")["reason"])

    def test_weights_leave_streams_to_the_scheduler(self) -> None:
        for weights, larger, smaller in (("8,1", "arithmetic", "bandwidth"), ("1,8", "bandwidth", "arithmetic")):
            run = self.scenario("asking_rivals", INFO, weights=weights, until=is_divided)
            self.assertGreater(max(held(run, larger)), max(held(run, smaller)))
            self.assert_each_ran_once(run)

    def test_the_scheduler_plans_around_a_share(self) -> None:
        run = self.scenario("asking_rivals", INFO, share=0.5, until=is_divided, preload=(LIBRARY,))
        self.assertEqual({each["percent_held"] for each in run.launches if each["kernel"] == "arithmetic"}, {50})
        self.assertLess(max(held(run, "bandwidth")), 100)
        self.assert_each_ran_once(run)

    def test_a_class_is_a_priority_that_can_be_given_back(self) -> None:
        facts = self.scenario("classes", {}).facts
        self.assertEqual([facts[f"in_class_{number}"] for number in (2, 1, 0)], [facts["highest"], 0, 1])
