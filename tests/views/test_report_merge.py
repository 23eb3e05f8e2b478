"""`elastic report` on the files of several processes."""

import json
from pathlib import Path

import made_up_reports as reports
from made_up_reports import Report
from view_case import ViewCase


def rank(number: int) -> Report:
    """Its id and start are those of every other, as they may be on different nodes."""
    report = reports.two_streams()
    report["process"].update(rank=number, job="71", start_ticks=5)
    return report | {"usage": reports.tenant(0, "")["usage"]}


class MergeTest(ViewCase):
    def save_all(self, *documents: Report) -> list[Path]:
        return [self.save(report, f"{place}.json") for place, report in enumerate(documents)]

    def test_one_report_shows_its_job_and_usage(self) -> None:
        table = self.output_of("report", self.save(rank(0)))
        self.assertRegex(table, r"(?s)job 71, pid 4242, rank 0.*\nUsage\n.* 1.50 GiB of 10.0 GiB")
        self.assertNotIn("Usage", self.output_of("report", self.save(reports.two_streams())))

    def test_the_table_has_ranks_in_order_and_sums(self) -> None:
        killed = rank(2)
        killed["process"]["ended"] = False
        table = self.output_of("report", *self.save_all(rank(10), killed))
        self.assertRegex(table, r"^2 processes\n\nJOB .*\n71 +2 .* Yes +Yes .*1.json\n.*had not ended.*\n71 +10 ")
        self.assertRegex(table, r"all +GPU-0f3c +2.50 s +5.00 s +3.00 GiB +71\n")
        self.assertRegex(table, r"7.00 s +\d+% +800 +loop 75% +scale\n")
        self.assertIn(reports.KEEP_PTX, table)

    def test_json_has_each_process_and_twice_the_totals_of_one(self) -> None:
        paths = self.save_all(rank(0), rank(1))
        one, both = (json.loads(self.output_of("report", "--json", *given)) for given in (paths[:1], paths))
        for name in ("launches", "gpu_seconds"):
            self.assertEqual(both[name], {mode: 2 * value for mode, value in one[name].items()})
        self.assertEqual([each["name"] for each in both["kernels"]], [each["name"] for each in one["kernels"]])
        self.assertIsNone(both["kernels"][-1]["gpu_seconds"])
        del one["kernels"], one["throughput"]
        self.assertEqual(both["processes"][0], one | {"file": str(paths[0])})

    def test_a_kernel_has_the_reason_of_most_native_launches(self) -> None:
        other = reports.least() | {"kernels": [reports.kernel("_Z5scalePf", reports.by_mode(9), None, reports.NO_PTX)]}
        for order in ((reports.least(), other), (other, reports.least())):
            [kernel] = json.loads(self.output_of("report", "--json", *self.save_all(*order)))["kernels"]
            self.assertEqual((kernel["launches"]["native"], kernel["reason"]), (12, reports.NO_PTX))

    def test_any_name_stays_text(self) -> None:
        paths = self.save_all(reports.named("\x1b[2J\x9b"), reports.least())
        self.assertNotRegex(self.output_of("report", *paths), "[\x1b\x9b]")

    def test_what_cannot_be_merged_gets_one_line(self) -> None:
        first, second, copy, least = self.save_all(rank(0), rank(1), rank(0), reports.least())
        self.assert_fails(1, f"{first} and {copy} are reports of one process", "report", first, second, copy)
        self.assert_fails(1, "one process", "report", least, least)
        self.assert_fails(1, "empty.json is empty", "report", first, self.save(b"", "empty.json"))
        for option in ("--html", "--trace"):
            self.assert_fails(2, "take one report", "report", first, second, option, self.folder / "out")
            self.assert_fails(2, "is a report", "report", option, first, second, copy)
        self.assertFalse((self.folder / "out").exists())
