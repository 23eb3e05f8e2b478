"""What was measured, as JSON and as a table."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from statistics import geometric_mean, median

VERSION = 1


@dataclass
class Workload:
    suite: str
    # By setting, then by figure: a value for each repeat.
    samples: dict[str, dict[str, list[float]]] = field(default_factory=dict)
    choices: dict[str, str] = field(default_factory=dict)  # what a rival's search chose
    wrong_under: list[str] = field(default_factory=list)

    def add(self, setting: str, figures: dict[str, float], is_right: bool) -> None:
        for figure, value in figures.items():
            self.samples.setdefault(setting, {}).setdefault(figure, []).append(value)
        if not is_right and setting not in self.wrong_under:
            self.wrong_under.append(setting)


@dataclass
class Results:
    gpu: str
    command: str
    workloads: dict[str, Workload] = field(default_factory=dict)

    def suites(self) -> dict[str, dict[str, Workload]]:
        suites: dict[str, dict[str, Workload]] = {}
        for name, workload in self.workloads.items():
            suites.setdefault(workload.suite, {})[name] = workload
        return suites

    def write(self, path: Path) -> None:
        workloads = {name: vars(workload) for name, workload in self.workloads.items()}
        document = {"version": VERSION, "gpu": self.gpu, "command": self.command, "workloads": workloads}
        path.write_text(json.dumps(document, indent=1) + "\n")

    @staticmethod
    def read(path: Path) -> "Results":
        document = json.loads(path.read_bytes())
        if document["version"] != VERSION:
            raise ValueError(f"it is of version {document['version']}, not {VERSION}")
        workloads = {name: Workload(**fields) for name, fields in document["workloads"].items()}
        return Results(document["gpu"], document["command"], workloads)


def cell(values: list[float]) -> str:
    """The median, and half of the range if there is one."""
    middle = f"{median(values):.2f}"
    return middle if len(values) == 1 else f"{middle} ±{(max(values) - min(values)) / 2:.2f}"


def settings_of(workloads: dict[str, Workload]) -> list[str]:
    return list(dict.fromkeys(setting for workload in workloads.values() for setting in workload.samples))


def rows_of(workloads: dict[str, Workload]) -> list[list[str]]:
    settings = settings_of(workloads)
    rows = [["", "", *settings]]
    for name, workload in workloads.items():
        for figure in workload.samples.get("native", {}):
            found = [workload.samples.get(setting, {}).get(figure) for setting in settings]
            rows.append([name, figure, *(cell(values) if values else "" for values in found)])
        if workload.wrong_under:
            rows.append([name, "WRONG OUTPUT", *("yes" if each in workload.wrong_under else "" for each in settings)])
    for figure in ("STP", "ANTT") if len(workloads) > 1 else ():
        columns = [[each.samples.get(setting, {}).get(figure) for each in workloads.values()] for setting in settings]
        means = [f"{geometric_mean(median(v) for v in column if v):.2f}" if all(column) else "" for column in columns]
        if any(means):
            rows.append(["geometric mean", figure, *means])
    return rows


def tables(results: Results) -> str:
    lines = [f"On the {results.gpu}. Medians, ± half of the range."]
    for suite, workloads in results.suites().items():
        rows = rows_of(workloads)
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines += ["", suite, *("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)]
    return "\n".join(lines)
