"""A signal's handler may call exit() at any moment, and the process still ends."""

import contextlib
import os
import unittest

from harness import INPUTS, LIBRARY, SANITIZER, PreloadTest, Run, Settings

TIMELINE = {"ELASTIC_TIMELINE": "on"}
# A long name is copied under no lock. With a short one, the first to allocate is the timeline, under its own.
UNLOCKED, LOCKED = "long" * 10, "short"


@unittest.skipIf(SANITIZER, "a sanitizer reports the program's handler")
class CompetingTest(PreloadTest):
    def test_a_process_whose_streams_compete_ends(self) -> None:
        for _ in range(5):
            self.assertEqual(self.scenario("competes_until_a_handler_exits", {"FAKE_CUDA_LOG": ""}).status, 0)


@unittest.skipIf(SANITIZER, "a sanitizer reports the program's handler, and has its own allocator")
class MarkingTest(PreloadTest):
    def setUp(self) -> None:
        self.skip_without_nvtx()

    def interrupted_in_malloc(self, name: str, settings: Settings = TIMELINE, when: str = "running") -> Run:
        preload = (LIBRARY, INPUTS / "libinterrupts_malloc.so")
        return self.scenario("exits_in_a_handler", settings, range=name, when=when, preload=preload)

    def assert_warned(self, run: Run) -> None:
        self.assertEqual((run.status, len(run.messages)), (0, 1), run.messages)
        self.assertRegex(run.messages[0], "^libelastic warning: the report is incomplete")

    def test_the_report_is_whole_or_said_not_to_be(self) -> None:
        for _ in range(20):
            run = self.scenario("exits_in_a_handler", TIMELINE, range=LOCKED)
            if run.messages:
                return self.assert_warned(run)
            self.assertEqual((run.status, run.report["process"]["ended"]), (0, True))

    def test_a_thread_that_holds_none_of_our_locks_gets_its_report(self) -> None:
        for when in ("running", "leaving"):
            run = self.interrupted_in_malloc(UNLOCKED, when=when)
            self.assertEqual((run.status, run.messages, run.report["process"]["ended"]), (0, [], True), when)

    def test_so_does_one_that_was_in_the_programs_own_malloc(self) -> None:
        run = self.interrupted_in_malloc(UNLOCKED, when="allocating")
        self.assertEqual((run.status, run.messages, run.report["process"]["ended"]), (0, [], True))

    def test_a_thread_that_holds_a_lock_ends_with_a_warning(self) -> None:
        for when in ("running", "leaving"):
            self.assert_warned(self.interrupted_in_malloc(LOCKED, when=when))

    def test_an_interrupted_last_report_is_warned_of(self) -> None:
        self.assert_warned(self.interrupted_in_malloc(UNLOCKED, when="reporting"))

    def test_the_warning_follows_the_log_level(self) -> None:
        run = self.interrupted_in_malloc(LOCKED, {**TIMELINE, "ELASTIC_LOG": "off"})
        self.assertEqual((run.status, run.messages), (0, []))

    def test_a_full_pipe_is_given_up_with_a_warning(self) -> None:
        path = self.new_folder() / "pipe"
        os.mkfifo(path)
        pipe = os.open(path, os.O_RDWR | os.O_NONBLOCK)
        self.addCleanup(os.close, pipe)
        with contextlib.suppress(BlockingIOError):
            while True:
                os.write(pipe, bytes(4096))
        self.assert_warned(self.interrupted_in_malloc(UNLOCKED, {**TIMELINE, "ELASTIC_REPORT": path}))
