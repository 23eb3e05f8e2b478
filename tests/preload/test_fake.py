"""The fake driver notices the mistakes that the other tests rely on it to notice."""

import signal

from harness import PreloadTest

CAPTURE_UNSUPPORTED, CAPTURE_INVALIDATED = 900, 901


class FakeDriverTest(PreloadTest):
    def test_a_load_while_work_is_running_is_a_violation(self) -> None:
        run = self.scenario("misuse", {}, preload=(), mistake="load_while_running")
        self.assertEqual(run.messages, ["fake driver: loading a module while work is running"])

    def test_a_handle_that_has_ended_aborts(self) -> None:
        run = self.scenario("misuse", {}, preload=(), mistake="launch_after_unload")
        self.assertEqual(
            (run.status, run.messages), (-signal.SIGABRT, ["fake driver: use after the end of a function"])
        )

    def test_a_forbidden_call_invalidates_a_capture(self) -> None:
        run = self.scenario("misuse", {}, preload=(), mistake="allocate_while_capturing")
        self.assertEqual(run.facts, {"allocation": CAPTURE_UNSUPPORTED, "capture": CAPTURE_INVALIDATED})
