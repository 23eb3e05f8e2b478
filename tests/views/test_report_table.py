"""`elastic report` as a table and as JSON, and what it says of bad files."""

import json
import os
from typing import Any

import made_up_reports as reports
from made_up_reports import Report
from view_case import ViewCase


class TableTest(ViewCase):
    def table_of(self, report: Report, *options: str) -> str:
        return self.output_of("report", self.save(report), *options)

    def test_it_answers_the_users_questions(self) -> None:
        table = self.table_of(reports.two_streams())
        self.assertIn("./app --frames 500\npid 4242, policy auto, 4.00 s, NVIDIA H100 (132 SMs)\n", table)
        self.assertIn("Was it active? Yes.\n  600 of 759 launches ran elastic, with 73% of the GPU time.", table)
        self.assertRegex(table, r"Did it help\? Yes\.\n.* 1\.70 times their native throughput")
        self.assertIn("1.60 kJ over 4.00 s, 400 W on average; energy-delay product 6.40 kJ s", table)
        self.assertRegex(table, r"13 +solver +0 +500 +- +#{9}\. 90% +loop +75% of each of SMs 0-131\n")
        self.assertNotIn("had not ended", table)

    def test_each_stream_has_its_step_its_last_mechanism_and_what_kept_it_from_gaining(self) -> None:
        report = reports.two_streams()
        report["streams"] = [reports.stream(number, "", 0.5, None) for number in (13, 14, 15)]
        outcomes = ((2200, "priority", ""), (None, "native", "too\x1b short"), (900, "native", "too\x1b short"))
        for stream, outcome in zip(report["streams"], outcomes, strict=True):
            stream["outcome"] = dict(zip(("step_us", "mechanism", "cause"), outcome, strict=True))
        table = self.table_of(report)
        self.assertRegex(table, r"13 +0 +500 +2\.20 ms +#{5}\.{5} 50% +priority")
        self.assertIn("Streams 14, 15 gained nothing: too? short.\n", table)
        summary = json.loads(self.table_of(report, "--json"))
        self.assertEqual(summary["streams"][0]["outcome"], report["streams"][0]["outcome"])

    def test_a_server_has_its_requests_and_a_batch_the_time_that_it_yielded(self) -> None:
        report = reports.two_streams() | {"streams": reports.server_and_batch()}
        table = self.table_of(report)
        self.assertRegex(table, r"13 +1,200 +2\.20 ms +2\.70 ms +2\.00 ms +-\n +14 +- +- +- +- +1\.50 s\n")
        self.assertIn("Stream 13 misses its target: <too>? slow.\n", table)
        self.assertEqual(json.loads(self.table_of(report, "--json"))["streams"], report["streams"])
        self.assertNotIn("YIELDED", self.table_of(reports.two_streams()))

    def test_kernels_are_demangled_and_ordered_by_gpu_time(self) -> None:
        self.assertRegex(
            self.table_of(reports.two_streams()),
            r"3\.50 s +47% +400 +loop 75% +scale\n.* loop +fill<float>\n"
            r".* native +closed_gemm\n +- +- +9 .*never_timed",
        )

    def test_native_kernels_come_with_reason_and_remedy(self) -> None:
        section = self.table_of(reports.two_streams()).partition("Why launches stayed native")[2]
        order = [reports.NO_PTX, "closed_gemm", "never_timed", reports.KEEP_PTX, reports.ALONE, "scale"]
        self.assertEqual(sorted(order, key=section.index), order)
        self.assertNotIn("fill", section)

    def test_a_long_report_is_cut_unless_all_is_asked_for(self) -> None:
        report = reports.largest(streams=20, kernels=40)
        self.assertRegex(self.table_of(report), r"(?s)and 5 more streams.*k39_.*\.\.\.\n.*and 25 more kernels")
        self.assertIn(report["kernels"][0]["name"], self.table_of(report, "--all"))

    def test_what_the_report_lacks_is_said(self) -> None:
        report = reports.two_streams()
        report["process"]["ended"] = False
        report["timeline"]["dropped"]["ranges"] = 12
        self.assertRegex(self.table_of(report), r"had not ended.*\n.*no room for 12 NVTX ranges")

    def test_names_cannot_control_the_terminal(self) -> None:
        table = self.table_of(reports.named("a\x1b[2J\nb\x9b2J µ"))
        self.assertIn("a?[2J?b?2J µ", table)
        self.assertNotRegex(table, "[\x1b\x9b]")

    def test_a_terminal_gets_colour_unless_it_is_refused(self) -> None:
        for no_color, is_coloured in (("", True), ("1", False)):
            self.environment["NO_COLOR"] = no_color
            with self.on_terminal("report", self.save(reports.least())) as screen:
                self.assertEqual("\x1b[" in screen.read_until("scale"), is_coloured)

    def test_help_has_examples(self) -> None:
        self.assertIn("elastic report run.json --html run.html", self.output_of("report", "--help"))


class AnswerTest(ViewCase):
    def summary_of(self, report: Report | bytes) -> Any:
        return json.loads(self.output_of("report", "--json", self.save(report)))

    def answers_of(self, report: Report) -> tuple[bool | None, bool | None]:
        summary = self.summary_of(report)
        return summary["active"]["answer"], summary["helped"]["answer"]

    def test_json_has_the_tables_figures(self) -> None:
        summary = self.summary_of(reports.two_streams())
        self.assertEqual(summary["launches"], reports.by_mode(159, 600))
        self.assertEqual(summary["energy"]["energy_delay_product"], 6400)
        self.assertEqual(summary["streams"], reports.two_streams()["streams"])
        self.assertEqual(
            [kernel["demangled"] for kernel in summary["kernels"]],
            ["scale(float*)", "void fill<float>(float*)", "closed_gemm", "never_timed"],
        )

    def test_the_pauses_between_merged_graphs_are_no_gpu_time(self) -> None:
        report = reports.least() | {"timeline": {"spans": [[1, -1, "loop", 0, 9e6, 50, 2e6]]}}
        self.assertEqual(self.summary_of(report)["gpu_seconds"], reports.by_mode(0, 2))

    def test_a_run_that_stayed_native_did_not_gain(self) -> None:
        self.assertEqual(self.answers_of(reports.least()), (True, False))
        self.assertIn(reports.ALONE, self.summary_of(reports.least())["helped"]["text"])
        self.assertEqual(self.answers_of(reports.least() | {"policy": "off"}), (False, False))
        self.assertEqual(self.answers_of(reports.least() | {"process": {"preloaded": False}}), (False, False))

    def test_no_gain_is_claimed_without_one_measured(self) -> None:
        report = reports.two_streams()
        for native, divided in ((0.5, 0.52), (0.8, 0.8)):
            rows = [[[number, 1e6, native], [number, 2e6, divided]] for number in (13, 14)]
            report["timeline"]["progress"] = rows[0] + rows[1]
            self.assertEqual(self.answers_of(report), (True, None))
        self.assertEqual(self.answers_of(report | {"timeline": None, "streams": []}), (True, None))

    def test_a_gain_in_a_sliver_of_the_run_is_not_claimed(self) -> None:
        report = reports.two_streams()
        report["kernels"][3]["gpu_seconds"]["native"] = 100
        self.assertEqual(self.answers_of(report), (True, None))
        report["timeline"]["progress"] = [[13, 2e6, 0.5], [14, 2e6, 0.5]]
        self.assertEqual(self.answers_of(report), (True, False))

    def test_throughput_counts_only_streams_measured_together_on_one_gpu(self) -> None:
        report = reports.two_streams()
        report["gpus"] *= 2
        report["streams"].append(reports.stream(16, "elsewhere", 1, None) | {"gpu": 1})
        report["timeline"]["progress"] += [[15, 5e5, 0.7], [16, 1.5e6, 1], [13, 2.5e6, 0.5], [14, 2.5e6 + 3, 0.6]]
        throughput = self.summary_of(report)["throughput"]
        self.assertAlmostEqual(throughput["divided"], (0.5 * 1.7 + 1 * 1.1) / 1.5)
        self.assertAlmostEqual(throughput["native"], 1)

    def test_without_a_timeline_only_a_pair_has_a_throughput(self) -> None:
        report = reports.two_streams() | {"timeline": None}
        self.assertAlmostEqual(self.summary_of(report)["throughput"]["divided"], 1.7)
        report["streams"].append(reports.stream(15, "earlier", 0.9, None))
        self.assertIsNone(self.summary_of(report)["throughput"]["divided"])

    def test_files_as_people_save_them_and_later_additions_read_the_same(self) -> None:
        report = reports.named("é😀")
        expected = self.summary_of(report)
        report["later"] = report["kernels"][0]["launches"]["later"] = {"a": ["[" * 99 + '\\"']}
        report["timeline"]["spans"][0] += [500000, "later"]
        text = json.dumps(report, indent=2, ensure_ascii=False).replace("\n", "\r\n")
        for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be"):
            self.assertEqual(self.summary_of(text.encode(encoding)), expected, encoding)
        self.assertEqual(self.summary_of(json.loads(text, parse_int=float)), expected)


class BadInputTest(ViewCase):
    def test_each_bad_file_gets_one_line(self) -> None:
        whole = json.dumps(reports.two_streams()).encode()
        for cause, contents in (
            ("is empty", b" \n"),
            ("is cut short", whole[: len(whole) // 2]),
            ("is cut short", whole[:-1]),
            ("is not a libelastic report", b"\x7fELF\x02\x01"),
            ("is not a libelastic report", b"[1]"),
            ("line 2 is not text", b'{"version": 1,\n"policy": "\xe9"}'),
            ("it has no version", b'{"kernels": []}'),
            ("it has no kernels", b'{"version": 1}'),
            ("has version 2", b'{"version": 2}'),
            ("nested too deeply", b'{"a":' + b"[" * 1_000_000),
            ("not valid JSON, at line 2", b'{"version": 1,\n"kernels": [}\n'),
            ("too large", b'{"version": 1e999}'),
        ):
            with self.subTest(cause):
                self.assert_fails(1, cause, "report", self.save(contents))
        self.assert_fails(1, "No such file", "report", self.folder / "absent")
        self.assert_fails(1, "Is a directory", "report", self.folder)
        os.truncate(self.save(whole), 1 << 30)
        self.assert_fails(1, "larger than the limit", "report", self.folder / "report.json")

    def test_a_bad_field_is_named(self) -> None:
        cases: list[tuple[list[str | int], object, str]] = [
            (["version"], "1", "version must be a whole number"),
            (["kernels", 1, "name"], 5, "kernels[1].name must be a text"),
            (["kernels", 0, "launches", "loop"], -1, "kernels[0].launches.loop must be a whole number"),
            (["kernels", 0, "launches", "loop"], 1.5, "kernels[0].launches.loop must be a whole number"),
            (["kernels", 2], {}, "kernels[2].name is missing"),
            (["streams"], {}, "streams must be a list"),
            (["streams", 0, "gpu"], 1, "streams[0].gpu must be an index into gpus"),
            (["timeline", "spans", 3, 1], 4, "timeline.spans[3][1] must be an index into kernels"),
            (["timeline", "spans", 3, 1], -2, "timeline.spans[3][1] must be an index into kernels"),
            (["timeline", "spans", 0, 2], "fast", "timeline.spans[0][2] must be native, loop"),
            (["timeline", "progress", 0], [13, 0], "timeline.progress[0][2] is missing"),
            (["energy", "joules"], 1e300, "energy.joules must be below"),
        ]
        for path, value, cause in cases:
            with self.subTest(cause):
                parent: Any = (report := reports.two_streams())
                for step in path[:-1]:
                    parent = parent[step]
                parent[path[-1]] = value
                self.assert_fails(1, cause, "report", self.save(report))

    def test_the_report_is_never_overwritten(self) -> None:
        path = self.save(reports.two_streams())
        (self.folder / "soft").symlink_to(path)
        (self.folder / "hard").hardlink_to(path)
        for option in ("--html", "--trace"):
            for name in ("report.json", "soft", "hard"):
                self.assert_fails(2, "is the report itself", "report", path, option, self.folder / name)
        self.assert_fails(2, "same file", "report", path, "--html", self.folder / "a", "--trace", f"{self.folder}/./a")
        self.assertEqual(json.loads(path.read_text()), reports.two_streams())

    def test_nor_is_another_report(self) -> None:
        first, second = (self.save(reports.least(), name) for name in ("0.json", "1.json"))
        for option in ("--html", "--trace"):
            self.assert_fails(2, "0.json is a report", "report", option, first, second)
        self.assertEqual(json.loads(first.read_text()), reports.least())

    def test_an_output_is_replaced_whole_or_not_at_all(self) -> None:
        page = self.save(b"earlier", "page.html")
        self.assert_fails(1, "is empty", "report", self.save(b""), "--html", page)
        with page.open() as reader:
            self.output_of("report", self.save(reports.least()), "--html", page)
            self.assertEqual(reader.read(), "earlier")
        self.assertTrue(page.read_text().endswith("</html>\n"))
        self.assert_fails(1, "cannot write", "report", self.save(reports.least()), "--html", self.folder / "a/b")
