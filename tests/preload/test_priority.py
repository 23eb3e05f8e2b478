"""The original code runs one step above its stream's priority, and only while nothing may wait."""

import shutil

from harness import FIXED, INPUTS, PreloadTest

RAISED = {**FIXED, "ELASTIC_MODE": "priority"}


class PriorityTest(PreloadTest):
    def test_a_launch_keeps_its_stream_and_its_code(self) -> None:
        for options in ({}, {"stream": "default"}, {"arguments": "extra"}, {"kernel": "clustered", "grid": "8,9,1"}):
            with self.subTest(**options):
                run = self.scenario("launch", RAISED, **options)
                self.assert_right(run)
                self.assertEqual([(each["mode"], each["settings"][0]) for each in run.launches], [("native", 1)] * 2)
                self.assertEqual(run.report["kernels"][0]["launches"]["priority"], 2)

    def test_what_may_wait_overtakes_nothing(self) -> None:
        for options in ({"closed": True}, {"entry": "cuLaunchCooperativeKernel", "grid": "8"}):
            with self.subTest(**options):
                run = self.scenario("launch", RAISED, **options)
                self.assert_right(run)
                self.assertEqual({each["settings"][0] for each in run.launches}, {0})

    def test_nor_does_a_library_kernel_whose_blocks_may_wait_for_each_other(self) -> None:
        for library, grid, priority in (
            ("libcublas.so", 4096, 1),
            ("libcublas.so", 32, 0),
            ("libcusolver.so", 4096, 0),
        ):
            with self.subTest(library=library, grid=grid):
                copy = shutil.copy(INPUTS / "libowns_code.so", self.new_folder() / library)
                run = self.scenario("launch", RAISED, closed=True, load="from_library", library=copy, grid=grid)
                self.assert_right(run)
                self.assertEqual({each["settings"][0] for each in run.launches}, {priority})

    def test_a_graph_follows_its_changes(self) -> None:
        raised, native = (self.scenario("graph_changes", settings) for settings in (RAISED, {}))
        self.assertEqual((raised.status, raised.messages), (0, []))
        self.assertEqual(*([(each["arguments"], each["grid"]) for each in run.launches] for run in (raised, native)))
        self.assertEqual([(each["mode"], each.get("urgent")) for each in raised.launches[:7]], [("native", 1)] * 7)
