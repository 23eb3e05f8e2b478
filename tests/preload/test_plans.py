"""Plans are remembered within a run and between runs."""

import json
from pathlib import Path

from harness import PreloadTest, Run, has_settled

PAIR = "arithmetic,bandwidth"


def plans_of(run: Run) -> list[str]:
    return [line.rpartition(": ")[2] for line in run.messages if "plan for" in line]


def trials_in(lines: list[str]) -> int:
    return sum("trial of" in line for line in lines)


class PlansTest(PreloadTest):
    def setUp(self) -> None:
        self.folder = self.new_folder()

    def stored(self) -> list[Path]:
        return sorted((self.folder / "plans").glob("*"))

    def contents(self) -> list[str]:
        return [path.read_text() for path in self.stored()]

    def run_with(self, plans: str, name: str = "rivals", **options: object) -> Run:
        settings = {"ELASTIC_PLANS": plans, "ELASTIC_CACHE_DIR": self.folder, "ELASTIC_LOG": "debug"}
        # A provisional plan would be searched again if the run went on for a second.
        settings["ELASTIC_SEARCH"] = "full"
        run = self.scenario(name, settings, **{"until": has_settled, "kernels": PAIR, **options})
        self.assertEqual(run.status, 0)
        self.assertEqual([line for line in run.messages if line.startswith("fake driver")], [])
        return run

    def test_a_later_run_needs_no_trial_whatever_the_order_of_its_streams(self) -> None:
        first = self.run_with("learn")
        self.assertGreater(trials_in(first.messages), 3)
        self.assertEqual(len(self.stored()), 1)
        for plans in ("learn", "frozen"):
            run = self.run_with(plans, kernels="bandwidth,arithmetic")
            self.assertEqual(trials_in(run.messages), 0)
            self.assertEqual(plans_of(run)[0].split(" | "), plans_of(first)[0].split(" | ")[::-1])
            self.assertEqual(run.recorded("cupti_client"), [])

    def test_the_same_holds_for_standing_room_and_for_a_graphs_branches(self) -> None:
        cases: dict[str, dict[str, str]] = {"service": {"kernels": "batch"}, "graph_compete": {"where": "branches"}}
        for name, options in cases.items():
            with self.subTest(name):
                first = self.run_with("learn", name, **options)
                run = self.run_with("frozen", name, **options)
                self.assertIn("% of", plans_of(first)[0])
                self.assertEqual((trials_in(run.messages), plans_of(run)[0]), (0, plans_of(first)[0]))

    def test_frozen_leaves_unknown_kernels_native_and_writes_nothing(self) -> None:
        run = self.run_with("frozen")
        self.assertEqual((trials_in(run.messages), set(run.modes)), (0, {"native"}))
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_fresh_neither_reads_nor_writes(self) -> None:
        self.run_with("learn")
        before = self.contents()
        self.assertGreater(trials_in(self.run_with("fresh").messages), 3)
        self.assertEqual(self.contents(), before)

    def test_a_damaged_plan_is_named_and_learnt_again(self) -> None:
        self.run_with("learn")
        (path,) = self.stored()
        path.write_text(path.read_text().replace('"sms": 32', '"sms": "all"', 1))
        run = self.run_with("learn")
        (warning,) = (line for line in run.messages if "warning" in line)
        self.assertIn(f"{path.name} is not used: sms must be", warning)
        self.assertEqual(json.loads(path.read_text())["sms"], 32)

    def test_a_plan_that_no_longer_does_what_it_did_is_searched_again(self) -> None:
        self.run_with("learn")
        (path,) = self.stored()
        record = json.loads(path.read_text())
        record["tenants"][0]["allotment"].update(first_sm=0, sms=1)
        path.write_text(json.dumps(record))

        def has_learnt_again(_: Run) -> bool:
            allotment = json.loads(path.read_text())["tenants"][0]["allotment"]
            return bool(allotment and allotment["sms"] > 1)

        self.assertIn("of 1 SMs", plans_of(self.run_with("learn", until=has_learnt_again))[0])

    def test_a_phase_that_comes_back_gets_its_plan_back(self) -> None:
        def has_remembered(run: Run) -> bool:
            return any("it is remembered" in line for line in run.messages)

        options = {"kernels": PAIR, "then": "arithmetic_too", "phase": 4000}
        run = self.scenario("rivals", {"ELASTIC_LOG": "debug"}, until=has_remembered, **options)
        self.assertIn("native | native", plans_of(run))
        self.assert_each_ran_once(run)
