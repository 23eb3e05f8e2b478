"""Formulas, weights, caps, block sizes and standing room, on the fake driver's toy model of throughput."""

from collections.abc import Callable
from pathlib import Path

from harness import CUPTI, Line, PreloadTest, Run, has_settled, was_profiled


def held(run: Run, launches: int = 600) -> dict[int, set[int | None]]:
    """By stream, the percentages of the GPU that the latest launches held; None for native ones."""
    latest = [each for each in run.launches if each["kernel"] != "request"][-launches:]
    by_stream: dict[int, set[int | None]] = {}
    for each in latest if len(latest) == launches else []:
        by_stream.setdefault(each["stream"], set()).add(each.get("percent_held"))
    return dict(sorted(by_stream.items()))


def hold(*percentages: int) -> Callable[[Run], bool]:
    def the_shares(run: Run) -> bool:
        return list(held(run).values()) == [{each} for each in percentages]

    return the_shares


def has_held_shares(run: Run) -> bool:
    return bool(held(run)) and all(len(each) == 1 and None not in each for each in held(run).values())


def last_arithmetic(run: Run) -> Line:
    return [each for each in run.launches if each["kernel"] == "arithmetic"][-1]


def ends_in_a_loop(run: Run) -> bool:
    return bool(last_arithmetic(run)["mode"] == "loop")


class PoliciesTest(PreloadTest):
    def rules(self, text: str) -> Path:
        path = self.new_folder() / "elastic.toml"
        path.write_text(text)
        return path

    def test_each_formula_gives_its_shares(self) -> None:
        for policy, percent in (("equal", 25), ("median", 87), ("mpmax", 87), ("queuemold", 25)):
            with self.subTest(policy):
                settings = {"ELASTIC_POLICY": policy}
                kernels = "arithmetic,bandwidth,arithmetic_too"
                run = self.scenario("rivals", settings, until=hold(*[percent] * 3), kernels=kernels)
                self.assert_right(run)
                self.assertEqual(run.report["policy"], policy)

    def test_a_weight_goes_to_the_stream_that_runs_the_kernel(self) -> None:
        settings = {"ELASTIC_POLICY": "equal", "ELASTIC_CONFIG": self.rules("[[rules]]\nkernel = 'band*'\nweight = 3")}
        self.assert_right(self.scenario("rivals", settings, until=hold(25, 75), kernels="arithmetic,bandwidth"))

    def test_a_cap_holds_for_the_stream_that_the_report_names_though_native_would_be_faster(self) -> None:
        kernels = "arithmetic,arithmetic_too"
        first = self.scenario("rivals", {"ELASTIC_LOG": "info"}, until=has_settled, kernels=kernels)
        (stream,) = first.reported("arithmetic_too")["streams"]
        settings = {"ELASTIC_CONFIG": self.rules(f"[[rules]]\nstream = {stream}\ncap = '20%'")}
        run = self.scenario("rivals", settings, until=has_held_shares, kernels=kernels)
        self.assert_right(run)
        self.assertLessEqual(run.reported("arithmetic_too")["share"]["of_gpu"], 0.2)

    def test_a_batch_job_with_long_blocks_leaves_room_for_a_stream_of_higher_priority(self) -> None:
        run = self.scenario("service", CUPTI, until=has_held_shares, kernels="batch")
        self.assert_right(run)
        self.assertLessEqual(run.reported("batch")["share"]["of_gpu"], 0.75)
        self.assertEqual(run.reported("request")["launches"]["loop"], 0)
        self.assertEqual(run.recorded("cupti_client"), [])

    def test_one_with_short_blocks_stays_native(self) -> None:
        run = self.scenario("service", {"ELASTIC_LOG": "info"}, until=has_settled, kernels="arithmetic")
        self.assertEqual(set(run.modes), {"native"})

    def test_auto_tries_tiny_blocks_resized_and_every_block_runs(self) -> None:
        def has_resized(run: Run) -> bool:
            return any(each["block"] == [256, 1, 1] for each in run.launches)

        self.assert_right(self.scenario("rivals", {}, until=has_resized, kernels="arithmetic,bandwidth", block=32))

    def test_a_kernel_that_only_cupti_shows_to_be_long_is_prepared_too(self) -> None:
        settings = {**CUPTI, "ELASTIC_POLICY": "equal", "ELASTIC_LOG": "info", "FAKE_CUPTI_STRETCH": 10}
        run = self.scenario("rivals", settings, until=has_settled, kernels="batch,bandwidth", grid=300)
        self.assertTrue(was_profiled(run), run.messages)
        self.assertEqual([kernel["share"]["of_gpu"] for kernel in run.report["kernels"]], [0.5, 0.5])

    def test_loops_that_are_queued_when_a_stream_is_outranked_take_nearly_the_whole_gpu(self) -> None:
        settings = {"ELASTIC_POLICY": "equal", "ELASTIC_CONFIG": self.rules("[[rules]]\nkernel = 'band*'\nweight = 7")}
        run = self.scenario("outranked", settings, until=hold(87, 12))
        self.assertTrue(ends_in_a_loop(run), run.messages)
        self.assert_right(run)
        last = last_arithmetic(run)
        # In the fake's time: 4096 blocks of 50 ns, on 31 of 32 SMs.
        self.assertAlmostEqual(last["end"] - last["start"], 4096 * 50 * 32 / 31, delta=10)

    def test_a_stream_that_only_copies_outranks_nobody(self) -> None:
        settings = {"ELASTIC_POLICY": "equal", "ELASTIC_COPY_MB": 4}
        self.assert_right(self.scenario("outranked", settings, until=hold(50, 50), copies="yes"))
