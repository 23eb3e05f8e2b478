"""Processes that share one GPU. On the fake driver they do not slow each other, so `auto` finds nothing to gain."""

import json
import random
import signal
import subprocess
import time
from dataclasses import dataclass
from functools import partial
from itertools import cycle, product

from harness import (
    BUILD,
    BY_PTX,
    CUBIN,
    DEADLINE_SECONDS,
    FATBIN,
    INPUTS,
    SANITIZER,
    PreloadTest,
    Run,
    Settings,
    has_settled,
    needs_command,
)

EQUAL = {"ELASTIC_POLICY": "equal"}
LOGGED = {"ELASTIC_LOG": "info"}
STEADY = 20


@dataclass
class Tenant:
    run: Run
    process: "subprocess.Popen[bytes]"

    def holds(self, percent: int) -> bool:
        return [each.get("percent_held", 100) for each in self.run.launches[-STEADY:]] == [percent] * STEADY

    def has_logged(self, text: str) -> bool:
        return any(text in line for line in self.run.messages)

    def finish(self) -> Run:
        self.process.communicate(timeout=DEADLINE_SECONDS)
        self.run.status = self.process.returncode
        return self.run

    def kill(self) -> None:
        with self.process:
            self.process.kill()


def partitions(tenant: Tenant) -> set[range]:
    confined = [each for each in tenant.run.launches if each["mode"] == "partition"]
    return {range(each["first_sm"], each["first_sm"] + each["sms"]) for each in confined}


class ProcessesTest(PreloadTest):
    def setUp(self) -> None:
        self.meeting = self.new_folder()
        # Fake processes do not take turns. With launches of equal length, one's could always end just after another's,
        # which on a GPU would prove them short.
        self.grids = cycle((40000, 29000, 34000, 25000, 47000))

    def tenant(self, kernels: str, settings: Settings, scenario: str = "tenant", **options: object) -> Tenant:
        words = [f"{name}={value}" for name, value in {"image": FATBIN, "grid": next(self.grids), **options}.items()]
        shared = {"ELASTIC_STATUS_DIR": self.meeting, "FAKE_CUDA_MPS": 1, **settings}
        tenant = Tenant(*self.start([INPUTS / "scenarios", scenario, f"kernels={kernels}", *words], shared))
        self.addCleanup(tenant.kill)
        return tenant

    def halves(self) -> tuple[Tenant, Tenant]:
        first = self.tenant("arithmetic", EQUAL)
        self.wait_until(lambda: first.holds(100))
        second = self.tenant("bandwidth", EQUAL)
        self.wait_until(lambda: first.holds(50) and second.holds(50))
        return first, second

    @needs_command
    def test_a_formula_divides_the_gpu_and_top_shows_both(self) -> None:
        def shown() -> dict[int, list[object]]:
            command = [str(BUILD / "bin/elastic"), "top", "--json"]
            top = subprocess.run(command, env={"ELASTIC_STATUS_DIR": self.meeting}, capture_output=True, check=True)
            return {
                process["process"]["pid"]: [(stream["share"] or {}).get("of_gpu") for stream in process["streams"]]
                for process in json.loads(top.stdout)["processes"]
            }

        tenants = self.halves()
        self.wait_until(lambda: shown() == {tenant.process.pid: [0.5] for tenant in tenants})
        for tenant in tenants:
            self.assert_right(tenant.finish())

    def test_each_mig_instance_has_a_board_of_its_own(self) -> None:
        for instance in (1, 2, 1):
            settings = {"ELASTIC_STATUS_DIR": self.meeting, "FAKE_CUDA_MPS": 1, "FAKE_CUDA_MIG": instance}
            self.assert_right(self.scenario("launch", settings))
        self.assertEqual(sorted(path.name[:6] for path in self.meeting.iterdir()), ["MIG-01", "MIG-02"])

    def burst(self, settings: Settings, **options: object) -> Run:
        shared = {"ELASTIC_STATUS_DIR": self.meeting, "FAKE_CUDA_MPS": 1, **EQUAL, **settings}
        run = self.scenario("burst", shared, kernels="arithmetic", grid=31000, launches=800, **options)
        self.assert_right(run)
        return run

    def test_a_program_that_queues_everything_at_once_still_gets_a_share(self) -> None:
        self.assertEqual(set(self.burst({}).modes), {"native"})
        other = self.tenant("bandwidth", EQUAL)
        self.wait_until(lambda: other.holds(100))
        self.assertIn("loop", self.burst({}).modes)
        self.assertIn("loop", self.burst({}, copies=1).modes)
        self.assertEqual(set(self.burst({"ELASTIC_CLASS": "latency"}).modes), {"native"})

    def test_a_thread_is_not_held_for_good_by_a_kernel_that_waits_for_it(self) -> None:
        other = self.tenant("bandwidth", EQUAL)
        self.wait_until(lambda: other.holds(100))
        self.assertEqual(len(self.burst({}, waits=1).launches), 802)

    def assert_was_not_held_for_long(self, run: Run) -> None:
        """Without a planner to end it, a hold uses up the whole credit."""
        self.assertEqual((run.status, len(run.asked)), (0, 120), run.messages)
        self.assert_each_ran_once(run)
        self.assertEqual([line for line in run.messages if "held for as long as it may" in line], [])

    def test_no_thread_is_held_for_a_planner_that_sleeps(self) -> None:
        other = self.tenant("bandwidth", EQUAL)
        self.wait_until(lambda: other.holds(100))
        late = self.tenant("plain", {**EQUAL, "ELASTIC_LOG": "debug"}, scenario="afterthought")
        self.wait_until(lambda: len(late.run.asked) == 20)
        # The planner goes to sleep while the other process is still there, and that then counts as gone.
        time.sleep(2)
        other.kill()
        time.sleep(2)
        self.assert_was_not_held_for_long(late.finish())

    def test_no_thread_is_held_for_a_planner_that_has_stopped(self) -> None:
        other = self.tenant("bandwidth", EQUAL)
        self.wait_until(lambda: other.holds(100))
        late = self.tenant("plain", {**EQUAL, "ELASTIC_LOG": "debug"}, scenario="afterthought", at_exit=1)
        self.assert_was_not_held_for_long(late.finish())

    def test_weights_are_by_process(self) -> None:
        heavy = self.tenant("arithmetic", {**EQUAL, "ELASTIC_WEIGHT": 6})
        light = self.tenant("bandwidth,arithmetic_too", {**EQUAL, "ELASTIC_WEIGHT": 2})
        self.wait_until(lambda: heavy.holds(75) and light.holds(12))
        self.assert_right(light.finish())

    def test_auto_tries_plans_in_both_and_settles(self) -> None:
        tenants = self.tenant("arithmetic", LOGGED), self.tenant("bandwidth", LOGGED)
        self.wait_until(lambda: all(has_settled(each.run) and "loop" in each.run.modes for each in tenants))
        for tenant in tenants:
            self.assertTrue(tenant.has_logged("plan for 2 streams of 2 processes"))
            self.assert_each_ran_once(tenant.finish())

    def test_closed_kernels_get_partitions_unless_a_process_may_wait(self) -> None:
        listing = self.new_folder() / "elastic.toml"
        listing.write_text(
            "".join(f"[[rules]]\nkernel = '{name}'\nmode = 'partition'\n" for name in ("arithmetic", "bandwidth"))
        )
        closed = partial(self.tenant, settings={"ELASTIC_CONFIG": listing, **LOGGED, **BY_PTX}, image=CUBIN)
        pair = closed("arithmetic"), closed("bandwidth")
        # Either may miss a trial, and whichever leads comes first, so their first partitions need not be of one plan.
        self.wait_until(lambda: any(a.stop == b.start or b.stop == a.start for a, b in product(*map(partitions, pair))))
        for tenant in pair:
            self.assert_each_ran_once(tenant.finish())

        # A closed kernel that is not listed may wait.
        closed("arithmetic_too")
        beside = closed("bandwidth")
        self.wait_until(lambda: beside.has_logged("of 2 processes"))
        self.assertEqual(set(beside.finish().modes), {"native"})

    def test_the_share_of_one_that_is_stopped_or_killed_goes_to_the_other(self) -> None:
        first, second = self.halves()
        for stopped, other in ((first, second), (second, first)):
            stopped.process.send_signal(signal.SIGSTOP)
            self.wait_until(partial(other.holds, 100))
            stopped.process.send_signal(signal.SIGCONT)
            self.wait_until(lambda: first.holds(50) and second.holds(50))
        first.kill()
        self.wait_until(lambda: {each["mode"] for each in second.run.launches[-STEADY:]} == {"native"})
        self.assert_right(second.finish())

    def test_nothing_is_resized_for_a_process_that_cannot_overlap(self) -> None:
        without_mps = {**EQUAL, **LOGGED, "FAKE_CUDA_MPS": 0}
        apart = [
            self.tenant("arithmetic", without_mps),
            self.tenant("arithmetic", {"ELASTIC_POLICY": "off"}),
            self.tenant("arithmetic", EQUAL, device=1),
        ]
        self.wait_until(lambda: all(tenant.holds(100) for tenant in apart))
        self.halves()
        for tenant in apart:
            self.assertEqual(set(tenant.finish().modes), {"native"})
        self.assertTrue(apart[0].has_logged("nothing is resized for other processes: without MPS"))

    def test_a_latency_critical_process_is_never_resized(self) -> None:
        urgent, batch = self.tenant("arithmetic", {"ELASTIC_CLASS": "latency"}), self.tenant("bandwidth", LOGGED)
        self.wait_until(lambda: batch.has_logged("of 2 processes") and "loop" in batch.run.modes)
        run = urgent.finish()
        self.assertEqual(set(run.modes), {"native"})
        self.assertEqual(max(each["settings"][0] for each in run.launches), 1, "one step above the others")

    def test_a_process_that_never_finishes_a_launch_leaves_another_its_own_plan(self) -> None:
        self.tenant("lasts", EQUAL)
        two_streams = self.tenant("arithmetic,bandwidth", EQUAL)
        self.wait_until(lambda: two_streams.holds(50))

    def test_a_folder_that_others_can_write_to_is_not_used(self) -> None:
        self.meeting.chmod(0o777)
        tenant = self.tenant("arithmetic", EQUAL)
        self.wait_until(lambda: tenant.holds(100))
        self.assert_right(tenant.finish(), "nothing is resized for other processes: others can write")
        self.assertEqual(list(self.meeting.iterdir()), [])

    def test_a_thousand_kills_among_sixteen_leave_no_survivor_stuck(self) -> None:
        chance = random.Random(7)

        def newcomer() -> Tenant:
            policy = chance.choice(["auto", "equal", "queuemold"])
            settings = {"ELASTIC_POLICY": policy, "ELASTIC_REPORT": "", "ELASTIC_WEIGHT": chance.choice([1, 2])}
            return self.tenant(chance.choice(["arithmetic", "bandwidth", "arithmetic,bandwidth"]), settings)

        def is_at_work(tenant: Tenant) -> bool:
            self.assertIsNone(tenant.process.poll(), tenant.run.messages)
            return (tenant.run.folder / "stdout").stat().st_size > 0

        tenants = [newcomer() for _ in range(16)]
        # A sanitized process takes ten times as long to start.
        for _ in range(25 if SANITIZER else 1000):
            time.sleep(chance.uniform(0, 0.03))
            deadline = time.monotonic() + DEADLINE_SECONDS
            while len(working := [tenant for tenant in tenants if is_at_work(tenant)]) < 12:
                self.assertLess(time.monotonic(), deadline)
                time.sleep(0.01)
            paused, victim = chance.choice(working), chance.choice(working)
            paused.process.send_signal(chance.choice([signal.SIGSTOP, signal.SIGCONT, signal.SIGCONT]))
            victim.kill()
            tenants[tenants.index(victim)] = newcomer()

        for tenant in tenants:
            tenant.process.send_signal(signal.SIGCONT)
        before = [len(tenant.run.asked) for tenant in tenants]
        self.wait_until(lambda: all(len(t.run.asked) > n + STEADY for t, n in zip(tenants, before, strict=True)))
        for tenant in tenants:
            self.assert_right(tenant.finish())
        self.halves()
