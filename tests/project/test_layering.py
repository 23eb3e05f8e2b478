"""A folder includes only the folders listed for it, and reaches CUDA's driver only through driver/."""

import re
import unittest
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

HOST_ONLY = "support device image ptx predict rewrite sass prepare plan report"
# From the bottom up. "elastic" is the public headers, and "cuda" any header of the toolkit.
ALLOWED = {
    "elastic": "",
    "support": "",
    "device": "support",
    "image": "support",
    "ptx": "support",
    "predict": "support ptx",
    "rewrite": "support device ptx",
    "sass": "support device image ptx rewrite",
    "prepare": "support device image ptx predict rewrite sass",
    "plan": "support device",
    "peers": "support prepare plan",
    "report": "support device plan",
    "driver": "cuda support",
    "registry": f"cuda {HOST_ONLY} driver",
    "limits": f"cuda {HOST_ONLY} peers driver registry",
    "measure": f"cuda {HOST_ONLY} driver registry",
    "launch": f"cuda {HOST_ONLY} peers driver registry measure",
    "schedule": f"cuda {HOST_ONLY} peers driver registry measure launch",
    "runtime": f"cuda {HOST_ONLY} driver registry limits measure launch schedule",
    "api": f"cuda elastic {HOST_ONLY} driver registry limits measure launch schedule runtime",
    "interpose": f"cuda elastic {HOST_ONLY} driver registry limits measure launch schedule runtime api",
    "tracer": "support predict",
    # The self-test is a CUDA program, and occupancy is computed as the library does it.
    "cli": f"cuda {HOST_ONLY} driver measure tracer",
}
# The folders within a layer, from the bottom up, each by the start of its headers' names.
FOLDERS = {
    "libelastic/launch": [
        f"launch/{name}/"
        for name in ("gate", "workspace", "load", "mechanisms", "latency", "dispatch", "explicit", "graphs")
    ],
    "cli": ["terminal/", "process/", "mps/", "views/", "commands/"],
    "tracer": ["emulate/", "analyse/", "watch/"],
}
# It includes nothing, and every layer takes the names of the modes from it.
MECHANISM_LIST = "launch/mechanisms/list.h"

INCLUDE = re.compile(r'^\s*#\s*include\s*([<"])([^>"]+)', re.MULTILINE)
# The compilers' headers are not among them: those libraries need no driver.
CUDA_HEADER = re.compile(r"(cuda\w*|cupti\w*|nvml)\.h")
COMMENT_OR_LITERAL = re.compile(r"""//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\])'""", re.DOTALL)
DRIVER_NAME_AND_WHAT_PRECEDES = re.compile(r"(\w+|->|\S)\s*\b(cu[A-Z]\w*)\s*\(")


def sources() -> Iterator[tuple[str, Path]]:
    """Each source file of the product, with its layer."""
    for top in ("libelastic", "interpose", "tracer", "cli"):
        for path in sorted((ROOT / top).rglob("*")):
            if path.suffix in (".h", ".c", ".cpp", ".cuh", ".cu"):
                folder = path.relative_to(ROOT).parts[1] if top == "libelastic" else top
                yield ("elastic" if folder == "include" else folder), path


def forbidden_includes(layer: str, text: str) -> list[str]:
    def is_allowed(bracket: str, header: str) -> bool:
        if header == MECHANISM_LIST:
            return True
        folder, slash, _ = header.partition("/")
        used = "cuda" if CUDA_HEADER.fullmatch(header) else folder if slash else layer
        if f"{folder}/" in FOLDERS.get(layer, []):
            used = layer
        is_third_party = bracket == "<" and used != "cuda" and used not in ALLOWED
        return ".." not in header and (is_third_party or used == layer or used in ALLOWED[layer].split())

    return [header for bracket, header in INCLUDE.findall(text) if not is_allowed(bracket, header)]


def direct_driver_calls(text: str) -> list[str]:
    """Calls by a function's own name, rather than through a table. A name after a type is a declaration."""
    return [
        name
        for before, name in DRIVER_NAME_AND_WHAT_PRECEDES.findall(COMMENT_OR_LITERAL.sub(" ", text))
        if before in ("return", "else", "do") or not (before in (".", "->") or before.isidentifier())
    ]


class LayeringTest(unittest.TestCase):
    def test_the_table_points_only_downwards(self) -> None:
        below = {"cuda"}
        for layer, allowed in ALLOWED.items():
            self.assertLessEqual(set(allowed.split()), below, layer)
            below.add(layer)

    def test_every_folder_is_in_the_table(self) -> None:
        layers = {layer for layer, _ in sources()}
        self.assertIn("support", layers)
        self.assertEqual(layers - ALLOWED.keys(), set())

    def test_includes_follow_the_table(self) -> None:
        faults = [f"{path}: {h}" for layer, path in sources() for h in forbidden_includes(layer, path.read_text())]
        self.assertEqual(faults, [])

    def test_a_layers_folders_include_only_those_below(self) -> None:
        for layer, folders in FOLDERS.items():
            top = ROOT / layer.partition("/")[0]
            self.assertEqual(
                {f"{path.relative_to(top)}/" for path in (ROOT / layer).iterdir() if path.is_dir()}, set(folders)
            )
            for place, folder in enumerate(folders):
                above = tuple(folders[place + 1 :])
                for path in (*(top / folder).rglob("*.h"), *(top / folder).rglob("*.cpp")):
                    headers = [header for _, header in INCLUDE.findall(path.read_text())]
                    self.assertEqual([header for header in headers if header.startswith(above)], [], path)

    def test_the_driver_is_called_only_through_its_table(self) -> None:
        faults = [f"{path}: {name}" for _, path in sources() for name in direct_driver_calls(path.read_text())]
        self.assertEqual(faults, [])

    def test_forbidden_includes_are_noticed(self) -> None:
        good = ['"ptx/syntax.h"', '"support/log.h"', "<vector>", "<sys/mman.h>"]
        bad = ['"launch/gate.h"', "<plan/policy.h>", '"support/../plan/policy.h"', '"tests/double.h"', "<cuda.h>"]
        text = "".join(f"#include {header}\n" for header in good + bad)
        self.assertEqual(forbidden_includes("ptx", text), [header[1:-1] for header in bad])

    def test_direct_calls_are_noticed(self) -> None:
        text = """
            CUresult cuHook(int a) { api().cuGood(a); table->cuGood(a); log("cuText()"); }  // cuComment()
            int f() { cuFirst(); if (::cuSecond()) return cuThird(); }
        """
        self.assertEqual(direct_driver_calls(text), ["cuFirst", "cuSecond", "cuThird"])
