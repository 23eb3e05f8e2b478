"""Whichever driver call fails, each launch runs exactly once or returns the error, and nothing crashes or hangs."""

from harness import FIXED, PreloadTest, Run

INJECTED = 999
PROGRAM_GAVE_UP = 3


def has_gone_on_after_the_error(run: Run) -> bool:
    launches = len(run.launches)
    return launches > 3000 or (launches > 300 and bool(run.recorded("injected")))


class InjectionTest(PreloadTest):
    def assert_survived(self, run: Run) -> None:
        self.assertLessEqual(len(run.messages), 1, run.messages)
        self.assertEqual([line for line in run.messages if not line.startswith("libelastic ")], [])
        self.assertLessEqual({asked["status"] for asked in run.asked}, {0, INJECTED})
        if run.status == PROGRAM_GAVE_UP:
            self.assertEqual(run.facts["gave_up_on"], INJECTED)
        else:
            self.assertEqual(run.status, 0)
            self.assert_each_ran_once(run)

    def fail_each_call_in_turn(self, name: str, mode: str = "", **options: object) -> None:
        settings = {**FIXED, "ELASTIC_WORKERS": 1500, "ELASTIC_MODE": mode}
        calls = self.scenario(name, {**settings, "FAKE_CUDA_TRACE": 1}, **options).recorded("call")
        self.assertGreater(len(calls), 50)
        for number, call in enumerate(calls, start=1):
            with self.subTest(call["symbol"], number=number):
                run = self.scenario(name, {**settings, "FAKE_CUDA_FAIL": number}, **options)
                self.assertEqual(len(run.recorded("injected")), 1)
                self.assert_survived(run)

    def test_loop_launches_of_a_librarys_kernel_with_variables(self) -> None:
        self.fail_each_call_in_turn("launch", kernel="uses_variables", load="cuLibraryLoadData")

    def test_slices(self) -> None:
        self.fail_each_call_in_turn("launch", kernel="returns_early", arguments="extra")

    def test_partitions(self) -> None:
        self.fail_each_call_in_turn("launch", "partition", stream="default")

    def test_the_planners_calls(self) -> None:
        planners = ("cuEventCreate:20", "cuEventRecord:200", "cuEventQuery:500", "cuEventElapsedTime:50")
        for call in (*planners, "cuCtxGetId:50", "cuCtxPushCurrent:50", "cuCtxRecordEvent:1", "cuMemcpyHtoDAsync:2"):
            with self.subTest(call):
                self.assert_survived(
                    self.scenario("compete", {"FAKE_CUDA_FAIL": call}, until=has_gone_on_after_the_error)
                )
