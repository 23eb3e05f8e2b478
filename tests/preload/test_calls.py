"""No call of another thread's lands between the pieces of a launch or a copy, whatever its class."""

from collections import Counter

from harness import FAKE_CUDA, FIXED, INPUTS, LIBRARY, Line, PreloadTest, Run

MIB = 1 << 20
SLICES = 4
GRID = 16 * SLICES
SEARCH = {"LD_LIBRARY_PATH": f"{FAKE_CUDA / 'lib'}:{LIBRARY.parent}:{INPUTS}"}
SLICED = {**SEARCH, **FIXED, "ELASTIC_MODE": "slice", "ELASTIC_WORKERS": 16}
IN_PIECES = {**SEARCH, "ELASTIC_COPY_MB": 1}
FUTURE = {"FAKE_CUDA_VERSION": 99000}
OF_EACH_CLASS = (
    *("cuMemsetD8_v2", "cuMemcpy3D", "cuMemcpyPeer", "cuMemcpyBatchAsync_v2", "cuStreamWriteValue64_v2"),
    *("cuMemPrefetchAsync_v2", "cuEventRecord", "cuCtxWaitEvent", "cuMemAllocAsync"),
)
WAITING = ("cuLaunchHostFunc_v2", "cuLaunchGridAsync")


def launches_of_each(run: Run) -> list[int]:
    counts = Counter(launch["arguments"][0] for launch in run.launches)
    return [counts[asked["tag"]] for asked in run.asked]


def calls_in(run: Run) -> list[Line]:
    return [line for line in run.printed if "call" in line]


def launches_around(call: Line) -> list[int]:
    """In the call's stream during it, in another, and after it. Nothing is sliced while something may wait."""
    return [1, 1, 1] if call["may_wait"] else [1, 1 if call["in_every_stream"] else SLICES, SLICES]


class CallsTest(PreloadTest):
    program = "calls"

    def test_a_launch_stays_whole_while_a_call_that_is_ordered_with_it_is_in_progress(self) -> None:
        run = self.scenario("during_each_call", SLICED, grid=GRID)
        self.assert_right(run)
        counts = launches_of_each(run)[1:]
        self.assertGreater(len(calls_in(run)), 180)
        self.assertEqual(
            {line["call"]: counts[3 * i : 3 * i + 3] for i, line in enumerate(calls_in(run))},
            {line["call"]: launches_around(line) for line in calls_in(run)},
        )

    def test_so_does_a_copy(self) -> None:
        for call in OF_EACH_CLASS:
            with self.subTest(call):
                run = self.scenario("during_each_call", IN_PIECES, split="copy", calls=call)
                self.assertEqual((run.status, run.messages), (0, []))
                sizes = [copy["bytes"] for copy in run.recorded("copy") if copy["bytes"] >= MIB]
                self.assertEqual(sizes[1:], [2 * MIB, MIB, MIB])

    def test_no_call_comes_between_slices(self) -> None:
        for call in OF_EACH_CLASS:
            with self.subTest(call):
                run = self.scenario("beside_a_call", {**SLICED, "FAKE_CUDA_TRACE": 1}, grid=GRID, calls=call)
                self.assert_right(run)
                symbols = (each["symbol"] for each in run.recorded("call"))
                order = "".join("L" if "Launch" in each else "F" if "MemsetD8" in each else "" for each in symbols)
                self.assertIn(SLICES, launches_of_each(run)[1:])
                self.assertRegex(order, "".join(f"F*L{{{count}}}" for count in launches_of_each(run)))

    def test_no_call_comes_between_the_pieces_of_a_copy(self) -> None:
        for call in OF_EACH_CLASS:
            with self.subTest(call):
                run = self.scenario("beside_a_call", IN_PIECES, split="copy", calls=call)
                self.assertEqual((run.status, run.messages), (0, []))
                order = "".join({1: "F", MIB: "P"}.get(copy["bytes"], "") for copy in run.recorded("copy"))
                self.assertIn("PP", order)
                self.assertNotIn("P", order.replace("PP", ""))

    def test_nothing_is_loaded_while_a_call_is_in_progress_and_nothing_waits_for_its_end(self) -> None:
        for call in ("cuMemsetD8_v2", "cuCtxWaitEvent", "cuMemAllocAsync", "cuLaunchHostFunc_v2"):
            with self.subTest(call):
                run = self.scenario("load_during_a_call", {**SEARCH, **FIXED}, calls=call)
                self.assert_right(run)
                self.assertEqual(run.modes, ["native"])

    def test_a_call_that_may_wait_ends_partitions_even_before_the_first_load(self) -> None:
        for call, mode in (("cuEventRecord", "partition"), *((call, "native") for call in WAITING)):
            with self.subTest(call):
                run = self.scenario("launch_after_a_call", {**SEARCH, **FIXED, "ELASTIC_MODE": "partition"}, calls=call)
                self.assert_right(run)
                self.assertEqual(run.modes, [mode])

    def test_a_launch_that_is_recaptured_or_captured_for_graphics_is_the_programs_own(self) -> None:
        for begins, modes in (("recapture", ["loop", "loop"]), ("graphics", ["loop", "native", "loop"])):
            with self.subTest(begins):
                run = self.scenario("other_captures", {**SEARCH, **FIXED}, begins=begins)
                self.assert_right(run)
                self.assertEqual(run.modes, modes)

    def test_nothing_is_split_once_the_program_has_a_newer_function_that_may_queue_work(self) -> None:
        for options, settings, launches in (
            ({"function": "cuMemsetD128Async"}, FUTURE, 1),
            ({"symbol": "cuMemsetD128Async"}, FUTURE, 1),
            ({"function": "cuLaunchKernel"}, FUTURE, 1),
            ({"symbol": "cuLaunchKernel_v99"}, FUTURE, 1),
            ({"function": "cuMemsetD8Async"}, FUTURE, SLICES),
            ({"function": "cuStreamGetAge"}, FUTURE, SLICES),
            ({"symbol": "cuGraphAddNode_v99"}, FUTURE, SLICES),
            ({"function": "cuSubgridCreate", "version": 13030}, FUTURE, SLICES),
            ({"symbol": "cuSubgridCreate"}, {"FAKE_CUDA_VERSION": 13030}, SLICES),
        ):
            with self.subTest(**options):
                run = self.scenario("obtains", {**SLICED, **settings}, grid=GRID, **options)
                self.assert_right(run)
                self.assertEqual((run.facts, launches_of_each(run)), ({"found": 1}, [SLICES, launches]))
