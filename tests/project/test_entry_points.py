"""Every function of the driver's headers is classified once in interpose/, as the headers declare it."""

import os
import re
import subprocess
import tempfile
import unittest
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

INTERPOSE = Path(__file__).resolve().parents[2] / "interpose"
HEADERS = ("cudaTypedefs.h", "cudaGLTypedefs.h", "cudaEGLTypedefs.h", "cudaVDPAUTypedefs.h", "cudaProfilerTypedefs.h")
# Only the preprocessor runs, so these may be empty. NVIDIA's wheel of the runtime lacks the last.
MAY_BE_MISSING = ("GL/gl.h", "EGL/egl.h", "EGL/eglext.h", "vdpau/vdpau.h", "cudaProfiler.h")
PER_THREAD = re.compile("_pt(sz|ds)$")
ONLY_ASKS_ABOUT_A_STREAM = re.compile(r"cuStream(Get\w+|Query|Synchronize|IsCapturing|Destroy|UpdateCapture\w+)(_v\d)?")
# What a forwarded call may take by value: integers, handles, and structs of at most eight bytes.
WORD = re.compile(
    r"(unsigned )?(int|char|short|long long)|size_t|cuuint(32|64)_t|GLuint|VdpDevice|CU(device|deviceptr(_v1)?|stream"
    r"|event|context|greenCtx|array|function|module|library|graphExec|graphicsResource|memoryPool|memLocation|limit"
    r"|devResourceDesc|hostFn|streamCallback)"
)


@dataclass(frozen=True)
class Headers:
    version: int
    parameters: dict[str, list[str]]  # of each symbol: their types
    versioned: dict[str, list[str]]  # the same for each NAME_vVERSION[_ptsz]


@dataclass(frozen=True)
class Row:
    symbol: str
    versioned: str
    columns: list[str]


def types_in(parameters: str) -> list[str]:
    return [re.sub(r"\w+$", "", each.strip()).strip().replace(" *", "*") for each in parameters.split(",")]


def read_headers(folders: str) -> Headers:
    with tempfile.TemporaryDirectory() as empty:
        for name in MAY_BE_MISSING:
            Path(empty, name).parent.mkdir(exist_ok=True)
            Path(empty, name).touch()
        source = "".join(f"#include <{name}>\n" for name in HEADERS) + "VERSION CUDA_VERSION"
        search = [f"-I{folder}" for folder in folders.split(":")]
        command = [os.environ["CC"], "-E", "-P", "-D__CUDA_API_VERSION_INTERNAL", *search, f"-idirafter{empty}", "-"]
        text = " ".join(subprocess.check_output(command, input=source, text=True).split())

    def declared(pattern: str) -> dict[str, list[str]]:
        return {name: types_in(parameters) for name, parameters in re.findall(pattern + r" ?\(([^;]*)\) ?;", text)}

    return Headers(int(text.split()[-1]), declared(r"CUresult (cu\w+)"), declared(r"PFN_(\w+)\)"))


def rows() -> list[Row]:
    found = []
    for path in INTERPOSE.glob("*hook_list.h"):
        for kind, text in re.findall(r"\b(ONE|BOTH)\((cu[^)]*)\)", path.read_text()):
            symbol, *cells = text.split(", ")
            name = symbol.partition("_")[0]
            if kind == "ONE":
                found.append(Row(symbol, f"{name}_v{cells[0]}", cells[1:]))
            else:
                suffix, version, per_thread_version, *columns = cells
                found.append(Row(symbol, f"{name}_v{version}", columns))
                found.append(Row(symbol + suffix, f"{name}_v{per_thread_version}{suffix}", columns))
    return found


def plain_calls() -> list[str]:
    return re.findall(r"\bcu[A-Z]\w*(?= )", (INTERPOSE / "plain_calls.cpp").read_text())


def unclassified(headers: Headers) -> set[str]:
    hooked, plain = {row.symbol for row in rows()}, set(plain_calls())
    return {symbol for symbol in headers.parameters if symbol not in hooked and PER_THREAD.sub("", symbol) not in plain}


class EntryPointsTest(unittest.TestCase):
    def newest(self) -> Headers:
        if not Path(os.environ["NEWEST_HEADERS"]).exists():
            self.skipTest("scripts/setup has not installed the newest headers")
        return read_headers(os.environ["NEWEST_HEADERS"])

    def test_each_function_of_the_toolkit_is_classified(self) -> None:
        headers = read_headers(os.environ["TOOLKIT_HEADERS"])
        self.assertLessEqual({"cuInit", "cuMemcpy2D", "cuMemsetD8_v2_ptds", "cuGLInit"}, headers.parameters.keys())
        self.assertEqual(unclassified(headers), set())

    def test_each_function_of_the_newest_release_is_classified(self) -> None:
        headers = self.newest()
        self.assertEqual(unclassified(headers), set())
        self.assertIn(f"kClassifiedVersion = {headers.version};", (INTERPOSE / "plain_calls.h").read_text())

    def test_a_new_function_or_version_is_noticed(self) -> None:
        new = {"cuMemsetD64", "cuInit_v2", "cuLaunchGridAsync_ptsz"}
        self.assertEqual(unclassified(Headers(0, {name: [] for name in (*new, "cuInit", "cuMemcpy")}, {})), new)

    def test_none_is_classified_twice_or_misspelt(self) -> None:
        symbols = Counter([*(row.symbol for row in rows()), *plain_calls()])
        self.assertEqual([symbol for symbol, count in symbols.items() if count > 1], [])
        known = self.newest().parameters.keys() | {"cuProfilerInitialize", "cuProfilerStart", "cuProfilerStop"}
        self.assertEqual(symbols.keys() - known, set())

    def test_no_plain_call_puts_anything_in_a_stream(self) -> None:
        parameters = self.newest().parameters
        with_stream = [symbol for symbol in plain_calls() if "CUstream" in parameters.get(symbol, [])]
        self.assertIn("cuStreamGetId", with_stream)
        self.assertEqual([symbol for symbol in with_stream if not ONLY_ASKS_ABOUT_A_STREAM.fullmatch(symbol)], [])

    def test_the_versions_of_a_name_go_with_its_symbols_in_order(self) -> None:
        headers = self.newest()

        def family(member: str, names: dict[str, list[str]]) -> list[str]:
            def key(name: str) -> tuple[str, bool]:
                return name.partition("_")[0], PER_THREAD.search(name) is None

            return sorted((name for name in names if key(name) == key(member)), key=lambda name: (len(name), name))

        for row in rows():
            with self.subTest(row.symbol):
                place = family(row.symbol, headers.parameters).index(row.symbol)
                self.assertEqual(family(row.versioned, headers.versioned)[place], row.versioned)

    def test_a_forwarded_call_has_the_arguments_that_its_row_says(self) -> None:
        parameters = self.newest().parameters
        for row in (row for row in rows() if row.columns):
            with self.subTest(row.symbol):
                types = parameters[row.symbol]
                count, stream, *size = row.columns
                self.assertEqual(len(types), int(count))
                self.assertEqual([each for each in types if not (each.endswith("*") or WORD.fullmatch(each))], [])
                if "CUstream" in types or stream.isdigit():
                    self.assertEqual(str(types.index("CUstream")), stream)
                if size and size[0].isdigit():
                    self.assertEqual(types[int(size[0])], "size_t")
