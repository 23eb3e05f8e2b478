#!/usr/bin/env python3
"""Draws two reports of one program, native and with the library, as an SVG picture on stdout."""

import argparse
import json
import sys
from html import escape
from pathlib import Path
from typing import Any

WIDTH, LEFT, LANE, GAP = 860, 150, 34, 6
COLOURS = ("#2a78d6", "#eb6834", "#1baf7a", "#9a5fd0")
SLOTS = 400

Span = list[Any]
STREAM, KERNEL, _, START, DURATION, LAUNCHES = range(6)


def busy_streams(report: dict[str, Any]) -> list[list[Span]]:
    """The spans of each stream that did a tenth as much as the busiest, in the order of their kernels."""
    streams: dict[int, list[Span]] = {}
    for span in report["timeline"]["spans"]:
        streams.setdefault(span[STREAM], []).append(span)
    most = max(map(len, streams.values()))
    return sorted((spans for spans in streams.values() if 10 * len(spans) >= most), key=lambda spans: spans[-1][KERNEL])


def rates(spans: list[Span], start: float, slot: float) -> list[float]:
    """Launches a microsecond, in each slot of time."""
    launches = [0.0] * SLOTS
    for span in spans:
        begin, end = span[START] - start, span[START] - start + max(span[DURATION], 1)
        for index in range(int(begin / slot), min(SLOTS, int(end / slot) + 1)):
            launches[index] += (
                span[LAUNCHES] * (min(end, (index + 1) * slot) - max(begin, index * slot)) / (end - begin)
            )
    return [each / slot for each in launches]


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'


def extent_of(streams: list[list[Span]]) -> tuple[float, float]:
    start = min(spans[0][START] for spans in streams)
    return start, max(spans[-1][START] + spans[-1][DURATION] for spans in streams) - start


def draw(runs: dict[str, list[list[Span]]], names: list[str]) -> str:
    longest = max(extent_of(streams)[1] for streams in runs.values())
    step = (WIDTH - LEFT - 80) / SLOTS
    by_run = {
        title: [rates(spans, extent_of(streams)[0], longest / SLOTS) for spans in streams]
        for title, streams in runs.items()
    }
    # Not the very highest, which a few launches that were timed together may give.
    peaks = [max(sorted(each)[-SLOTS // 20] for each in stream) for stream in zip(*by_run.values(), strict=True)]
    parts, top = [], 10
    for title, streams in by_run.items():
        parts.append(text(10, top + 16, title, 'font-weight="bold"'))
        top += 24
        for index, (speeds, peak) in enumerate(zip(streams, peaks, strict=True)):
            floor = top + index * (LANE + GAP) + LANE
            points = " ".join(
                f"{LEFT + i * step:.0f},{floor - LANE * min(each / peak, 1):.0f}" for i, each in enumerate(speeds)
            )
            corners = f"{LEFT + SLOTS * step:.0f},{floor} {LEFT},{floor}"
            parts.append(f'<polygon points="{points} {corners}" fill="{COLOURS[index % len(COLOURS)]}"/>')
            parts.append(text(LEFT - 8, floor - 7, names[index], 'text-anchor="end"'))
        length = extent_of(runs[title])[1]
        top += len(streams) * (LANE + GAP)
        parts.append(
            text(LEFT + SLOTS * step * length / longest + 10, top - LANE, f"{length / 1e6:.2f} s", 'font-weight="bold"')
        )
    parts.append(text(LEFT, top + 14, "Time runs to the right. A stream's height is its speed.", 'fill="#666"'))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {top + 26}" font-family="sans-serif" '
        f'font-size="14" fill="#222">\n<rect width="100%" height="100%" fill="white"/>\n'
        + "\n".join(parts)
        + "\n</svg>"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("native", type=Path, help="a report made under the policy off")
    parser.add_argument("elastic", type=Path)
    parser.add_argument("names", nargs="+", help="of the busy streams, in the order of their kernels in the report")
    args = parser.parse_args()
    try:
        paths = {"CUDA alone": args.native, "with libelastic": args.elastic}
        print(draw({title: busy_streams(json.loads(path.read_bytes())) for title, path in paths.items()}, args.names))
    except (OSError, ValueError, KeyError, TypeError, IndexError) as error:
        sys.exit(f"error: these are not two reports with timelines of the streams named: {error}")


if __name__ == "__main__":
    main()
