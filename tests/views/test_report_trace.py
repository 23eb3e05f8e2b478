"""`elastic report --trace`, read by Perfetto's own schema and, where it is installed, by its trace processor."""

import csv
import shutil
import subprocess
import unittest
from collections import defaultdict
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import made_up_reports as reports
from made_up_reports import Report
from view_case import DEADLINE_SECONDS, ViewCase

TRACE_PROCESSOR = shutil.which("trace_processor_shell")
SECOND = 10**9
# Of two_streams(): track, name, start, duration, depth.
SLICES = [
    ("NVTX, thread 7", "astride", 1_500_000_000, SECOND, 0),
    ("NVTX, thread 7", "inner", 0, SECOND, 1),
    ("NVTX, thread 7", "step", 0, 2 * SECOND, 0),
    ("decisions", "settled on 75% | 25%", SECOND, 0, 0),
    ("solver (stream 13)", "scale", 0, 500_000_000, 0),
    ("solver (stream 13)", "scale", SECOND, 3 * SECOND, 0),
    ("stream 14", "closed_gemm", 0, SECOND, 0),
    ("stream 14", "fill<float>", SECOND, 2_500_000_500, 0),
    ("stream 14", "graph", 3_500_000_500, 499_999_500, 0),
]
COUNTS = [
    ("solver (stream 13) progress", SECOND, 50),
    ("solver (stream 13) progress", 1_500_000_000, 90),
    ("solver (stream 13) share", 0, 100),
    ("solver (stream 13) share", SECOND, 75),
    ("stream 14 progress", SECOND, 50),
    ("stream 14 progress", 1_500_000_000, 80),
    ("stream 14 share", SECOND, 25),
]


class Decoded:
    def __init__(self, path: Path) -> None:
        schema = import_module("perfetto.protos.perfetto.trace.perfetto_trace_pb2")
        self.trace = schema.Trace.FromString(path.read_bytes())
        self.slices: list[tuple[str, str, int, int, int]] = []
        self.counts: list[tuple[str, int, float]] = []
        self.arguments: dict[str, dict[str, Any]] = {}
        packets = self.trace.packet
        tracks = {packet.track_descriptor.uuid: packet.track_descriptor.name for packet in packets}
        names = {entry.iid: entry.name for packet in packets for entry in packet.interned_data.event_names}
        begun: dict[int, list[tuple[str, int]]] = defaultdict(list)
        for packet in sorted(packets, key=lambda each: each.timestamp):
            event, time = packet.track_event, packet.timestamp
            track, stack = tracks.get(event.track_uuid, ""), begun[event.track_uuid]
            if event.type in (event.TYPE_SLICE_BEGIN, event.TYPE_INSTANT):
                stack.append((names[event.name_iid], time))
                given = {one.name: one.string_value or one.uint_value for one in event.debug_annotations}
                self.arguments[names[event.name_iid]] = given
            if event.type in (event.TYPE_SLICE_END, event.TYPE_INSTANT):
                name, start = stack.pop()
                self.slices.append((track, name, start, time - start, len(stack)))
            if event.type == event.TYPE_COUNTER:
                self.counts.append((track, time, event.double_counter_value))


class TraceCase(ViewCase):
    def trace_of(self, report: Report) -> Path:
        self.assertEqual(self.output_of("report", self.save(report), "--trace", self.folder / "trace"), "")
        return self.folder / "trace"


class RefusalTest(TraceCase):
    def test_a_report_without_a_timeline_has_no_trace(self) -> None:
        self.assert_fails(1, "has no timeline", "report", self.save(reports.least()), "--trace", self.folder / "trace")
        self.assertFalse((self.folder / "trace").exists())


@unittest.skipUnless(find_spec("perfetto"), "Perfetto's Python package is not installed")
class SchemaTest(TraceCase):
    def test_it_holds_kernels_ranges_decisions_and_counters(self) -> None:
        decoded = Decoded(self.trace_of(reports.two_streams()))
        self.assertEqual((sorted(decoded.slices), sorted(decoded.counts)), (SLICES, COUNTS))
        self.assertEqual(decoded.arguments["fill<float>"], {"mode": "loop", "launches": 300})
        self.assertEqual(decoded.arguments["settled on 75% | 25%"], {"why": "it won the search", "streams": "13, 14"})

    def test_the_schema_knows_every_field(self) -> None:
        path = self.trace_of(reports.named(reports.MARKUP))
        decoded = Decoded(path)
        decoded.trace.DiscardUnknownFields()
        self.assertEqual(decoded.trace.ByteSize(), path.stat().st_size)
        self.assertEqual(decoded.trace.packet[0].track_descriptor.process.process_name, reports.MARKUP)

    def test_spans_that_overlap_by_rounding_do_not_nest(self) -> None:
        report = reports.two_streams() | {"timeline": {"spans": [[1, 0, "loop", 0, 1.1, 1], [1, 3, "loop", 1, 1, 1]]}}
        self.assertEqual([each[2:] for each in Decoded(self.trace_of(report)).slices], [(0, 1100, 0), (1100, 900, 0)])


@unittest.skipUnless(TRACE_PROCESSOR, "Perfetto's trace_processor_shell is not on the PATH")
class ProcessorTest(TraceCase):
    def assert_rows(self, trace: Path, query: str, expected: list[Any]) -> None:
        command = [str(TRACE_PROCESSOR), "-q", str(self.save(query.encode(), "query.sql")), str(trace)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=DEADLINE_SECONDS, check=True)
        rows = list(csv.reader(done.stdout.strip().splitlines()))[1:]
        self.assertEqual(rows, [[str(item) for item in row] for row in expected])

    def test_it_finds_kernels_ranges_decisions_and_counters(self) -> None:
        trace = self.trace_of(reports.two_streams())
        tracks = "join track t on t.id = track_id order by 1, 2, 3"
        self.assert_rows(trace, f"select t.name as track, s.name, ts, dur, depth from slice s {tracks}", SLICES)
        self.assert_rows(trace, f"select t.name, ts, cast(value as int) from counter {tracks}", COUNTS)
        reasons = "select extract_arg(arg_set_id, 'debug.why') as why from slice where why is not null"
        self.assert_rows(trace, reasons, [["it won the search"]])

    def test_it_loses_nothing_of_the_largest_report(self) -> None:
        self.assert_rows(
            self.trace_of(reports.largest()),
            "select (select count(*) from slice where dur >= 0) as slices, (select count(*) from counter) as counts,"
            " (select count(*) from stats where value > 0 and severity != 'info') as faults",
            [[32000, 15000, 0]],
        )
