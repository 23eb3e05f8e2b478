"""The decoder, the writer of cubins and the stubs, against NVIDIA's disassembler."""

import hashlib
import os
import re
import subprocess
import tempfile
import unittest
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TOOLS = Path(os.environ["TOOLS"])
NVDISASM = os.environ["NVDISASM"]
FILES = os.environ["FILES"].split(":")

# The decoder numbers the registers of all files in one row.
FIRST_OF_FILE = {"GPR": 0, "UGPR": 256, "PRED": 320, "UPRED": 328}
BARRIER_RESULT = 335
ABI_VERSION = 8  # Its place in an ELF header.
LINE = re.compile(r"\s+/\*([0-9a-f]+)\*/\s+(?:@\S+ )?(\w+)(.*?);.*?// \|(.*)")
# The disassembler takes these to write what a callee does, and the decoder to write up to all of a texel.
WRITES_UNCHECKED = ("CALL", "RET", "TEX", "TLD", "TLD4")


def listing_of(cubin: Path, *options: str) -> str:
    return subprocess.run([NVDISASM, "-c", *options, cubin], check=True, capture_output=True, text=True).stdout


def instructions_in(cubin: Path) -> Iterator[tuple[int, str, str, set[int], set[int]]]:
    """The place, name and text of each, and the registers that it writes and reads."""
    lines = listing_of(cubin, "-plr", "-lrm", "narrow").splitlines()
    heading = next(line for line in lines if "GPR" in line).split("// |")[1]
    numbers = next(line for line in lines if "# 0" in line).split("// |")[1]
    registers: dict[int, int] = {}
    for part in re.finditer(r"# (\d+)", numbers):
        file = heading.split("|")[numbers.count("|", 0, part.start())].strip()
        registers |= {part.start(1) + index: FIRST_OF_FILE[file] + index for index in range(len(part[1]))}
    for found in filter(None, map(LINE.match, lines)):
        marks = [(mark[0], registers[mark.start()]) for mark in re.finditer(r"[v^x]", found[4])]
        writes, reads = ({number for mark, number in marks if mark in kinds} for kinds in ("^x", "vx"))
        yield int(found[1], 16) // 16, found[2], found[2] + found[3], writes, reads


def differences_in(text: Path) -> dict[str, str]:
    """One for each kind of instruction."""
    ours = [line.split("|") for line in text.read_text().splitlines()]
    found = {}
    cubin = text.with_suffix(".cubin")
    # The disassembler gives no registers for the ELF format of CUDA 12.
    is_old = cubin.read_bytes()[ABI_VERSION] < 8
    for at, name, whole, writes, reads in () if is_old else instructions_in(cubin):
        if ours[at][0] not in name:
            found[name] = f"{whole}: it is no {ours[at][0]}"
            continue
        written, read = ({int(number) for number in each.split()} - {BARRIER_RESULT} for each in ours[at][1:3])
        # The disassembler may leave out predicates that R2P's mask names.
        has_writes = written >= writes if name == "R2P" else written == writes
        if name not in WRITES_UNCHECKED and (not has_writes or not reads <= read | written):
            found[whole.split()[0]] = f"{whole}: writes {written} and reads {read}, not {writes} and {reads}"
    for patched in text.parent.glob(f"{text.stem}.*.cubin"):
        if "INVALID" in listing_of(patched):
            found[patched.name] = "has an invalid instruction"
    return found


class DecoderTest(unittest.TestCase):
    maxDiff = None

    @unittest.skipUnless(Path(NVDISASM).exists(), "scripts/setup installs nvdisasm")
    def test_each_shape_of_instruction_has_its_name_and_registers_and_patched_kernels_disassemble(self) -> None:
        for file in FILES:
            with self.subTest(file), tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(2) as threads:
                subprocess.run([TOOLS / "dump_code", file, folder], check=True)
                texts = list(Path(folder).glob("*.txt"))
                self.assertNotEqual(texts, [])
                found = {kind: line for each in threads.map(differences_in, texts) for kind, line in each.items()}
                self.assertEqual(list(found.values()), [])

    def test_the_stubs_were_made_from_todays_protocol(self) -> None:
        source = subprocess.run([TOOLS / "stub_source"], check=True, capture_output=True).stdout
        made_from = (ROOT / "libelastic/sass/sm_90_stubs.inc").read_text().splitlines()[1]
        self.assertEqual(made_from, f"// {hashlib.sha256(source).hexdigest()}", "run scripts/make_stubs.py")
