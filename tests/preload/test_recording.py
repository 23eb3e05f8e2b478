"""The report says what ran when, for how long and why, and is there however the process ends."""

import json
import signal
import unittest
from collections import defaultdict
from itertools import pairwise

from harness import FAKE_CUDA, SANITIZER, Line, PreloadTest, Run, has_settled

RECORDED = {"ELASTIC_TIMELINE": "on", "ELASTIC_LOG": "info"}
# On the fake driver.
LONG_SECONDS, SHORT_SECONDS = 4096 * 500e-9, 5e-6


def has_report(run: Run) -> bool:
    return (run.folder / "report").exists()


def has_late_report(run: Run) -> bool:
    return has_report(run) and run.report["process"]["seconds"] > 1.5


def statuses(run: Run) -> list[Line]:
    return [json.loads(path.read_text()) for path in run.folder.glob("status/*.json")]


def shows_shares(run: Run) -> bool:
    streams = [stream for status in statuses(run) for stream in status["streams"]]
    return has_settled(run) and len(streams) == 2 and all(each["share"] and each["progress"] for each in streams)


class TimingTest(PreloadTest):
    def test_times_are_estimated_from_a_sample(self) -> None:
        rounds = 400
        for end in ("return", "reset"):
            run = self.scenario("long_and_short", RECORDED, rounds=rounds, end=end)
            self.assertEqual((run.status, run.report["process"]["ended"]), (0, True))
            for kernel, seconds in (("batch", rounds * LONG_SECONDS), ("plain", 50 * rounds * SHORT_SECONDS)):
                self.assertAlmostEqual(run.reported(kernel)["gpu_seconds"]["native"] / seconds, 1, delta=0.05)
            spans = run.report["timeline"]["spans"]
            self.assertLess(len(spans), 3 * rounds)
            self.assertGreater(sum(span[5] for span in spans), 0.9 * 51 * rounds)
            self.assertEqual([stream["launches"] for stream in run.report["streams"]], [51 * rounds])
            self.assertTrue(all(0 < span[6] <= span[4] for span in spans if span[5] == 1))
            for earlier, later in pairwise(spans):
                self.assertLessEqual(earlier[3] + earlier[4], later[3] + 0.11)

    def test_a_kernel_that_never_competed_still_has_its_reason_and_remedy(self) -> None:
        run = self.scenario("long_and_short", RECORDED, closed=True, end="killed", until=has_late_report)
        kernel = run.reported("batch")
        self.assertRegex(kernel["reason"], "no PTX.*alone")
        self.assertIn("-arch=sm_90", kernel["remedy"])

    def test_a_killed_process_leaves_a_report(self) -> None:
        run = self.scenario("long_and_short", {}, rounds=2, end="killed", until=has_late_report)
        self.assertEqual((run.status, run.report["process"]["ended"]), (-signal.SIGKILL, False))
        self.assertEqual((run.reported("plain")["launches"]["native"], run.report["timeline"]), (100, None))

    def test_the_first_report_does_not_wait_two_seconds(self) -> None:
        run = self.scenario("long_and_short", {}, rounds=0, end="killed", until=has_report)
        self.assertLess(run.report["process"]["seconds"], 1.9)

    def test_a_graph_has_spans_of_its_own(self) -> None:
        run = self.scenario("graph_changes", RECORDED)
        self.assertEqual(run.status, 0)
        self.assertIn(-1, {span[1] for span in run.report["timeline"]["spans"]})

    def test_the_name_holds_the_rank(self) -> None:
        folder = self.new_folder()
        self.scenario("launch", {"ELASTIC_REPORT": folder / "%r.json", "OMPI_COMM_WORLD_RANK": 3, "SLURM_PROCID": 1})
        self.assertEqual(json.loads((folder / "3.json").read_text())["process"]["rank"], 3)

    def test_energy_is_that_of_the_gpus_in_use(self) -> None:
        self.assertIsNone(self.scenario("launch", {}).report["energy"])
        with_nvml = {"LD_LIBRARY_PATH": f"{FAKE_CUDA / 'lib'}:{FAKE_CUDA / 'nvml'}"}
        energy = self.scenario("long_and_short", with_nvml, end="killed", until=has_late_report).report["energy"]
        self.assertAlmostEqual(energy["joules"] / energy["seconds"], 100, delta=20)
        self.assertAlmostEqual(energy["energy_delay_product"], energy["joules"] * energy["seconds"])

    def test_a_mig_instance_has_its_own_uuid_and_the_energy_of_its_gpu(self) -> None:
        settings = {"LD_LIBRARY_PATH": f"{FAKE_CUDA / 'lib'}:{FAKE_CUDA / 'nvml'}", "FAKE_CUDA_MIG": 1}
        report = self.scenario("long_and_short", settings, end="killed", until=has_late_report).report
        self.assertEqual(
            [(gpu["uuid"][:8], gpu["parent_uuid"][:8]) for gpu in report["gpus"]], [("MIG-01f1", "GPU-f0f1")]
        )
        self.assertGreater(report["energy"]["joules"], 0)


class PlanningTest(PreloadTest):
    def test_decisions_shares_and_progress_are_recorded(self) -> None:
        run = self.scenario("compete", RECORDED, until=shows_shares)
        timeline, streams = run.report["timeline"], {stream["id"] for stream in run.report["streams"]}
        settled = [each for each in timeline["decisions"] if each["what"].startswith("settled on")]
        self.assertTrue(any("trials" in each["why"] and set(each["streams"]) == streams for each in settled))
        self.assertEqual({row[0] for row in timeline["shares"] if row[2] != "native"}, streams)
        self.assertEqual({row[0] for row in timeline["progress"]}, streams)
        self.assertEqual(statuses(run), [])

    def test_the_status_needs_no_report(self) -> None:
        run = self.scenario("compete", {"ELASTIC_REPORT": "", "ELASTIC_LOG": "info"}, until=shows_shares)
        self.assertEqual((run.status, has_report(run), statuses(run)), (0, False, []))


class NvtxTest(PreloadTest):
    def setUp(self) -> None:
        self.skip_without_nvtx()

    def test_names_and_ranges_appear(self) -> None:
        run = self.scenario("named_rivals", RECORDED, until=has_settled)
        self.assertEqual([stream["name"] for stream in run.report["streams"]], ["first", '<b>"second"</b>'])
        ranges = defaultdict(list)
        for _, name, start, duration in run.report["timeline"]["ranges"]:
            ranges[name].append((start, start + duration))
        self.assertEqual((ranges.keys(), len(ranges["main"])), ({"main", "loop", "solve"}, 1))
        self.assertLessEqual(ranges["main"][0][0], ranges["solve"][0][0])
        self.assertGreaterEqual(ranges["loop"][0][1], ranges["solve"][-1][1])

    def test_rules_select_by_them(self) -> None:
        for selector, capped in (("range = 'sol*'", "arithmetic"), ("stream_name = '*second*'", "bandwidth")):
            path = self.new_folder() / "elastic.toml"
            path.write_text(f"[[rules]]\nrange = 'other'\ncap = 1\n[[rules]]\n{selector}\ncap = 0.125")
            settings = {"ELASTIC_CONFIG": path, "ELASTIC_POLICY": "equal", "ELASTIC_LOG": "info"}
            run = self.scenario("named_rivals", settings, until=shows_shares)
            for kernel in ("arithmetic", "bandwidth"):
                self.assertEqual(run.reported(kernel)["share"]["of_gpu"] <= 0.125, kernel == capped)

    @unittest.skipIf(SANITIZER, "a sanitizer's own locks do not survive it")
    def test_a_forked_child_can_mark_ranges(self) -> None:
        run = self.scenario("forks_among_ranges", RECORDED)
        self.assertEqual((run.status, run.facts["child_status"]), (0, 0))

    def test_a_profilers_choice_is_kept(self) -> None:
        for given, seen in (({}, "libelastic.so"), ({"NVTX_INJECTION64_PATH": "tool.so"}, "tool.so")):
            run = self.execute(["bash", "-c", 'echo "{\\"tool\\": \\"$NVTX_INJECTION64_PATH\\"}"'], given)
            self.assertTrue(run.facts["tool"].endswith(seen))
