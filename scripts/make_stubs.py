#!/usr/bin/env python3
"""Makes libelastic/sass/sm_NN_stubs.inc again, after the protocol of loops or the launch record has changed.

The result is committed, so that every build ships the code that has run on a GPU. It needs ptxas and nvdisasm.
"""

import argparse
import hashlib
import re
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
INSTRUCTION = re.compile(r"/\*[0-9a-f]{4}\*/\s+(.*?)\s*;\s+/\* (0x\w+) \*/\s+/\* (0x\w+) \*/")


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True).stdout


def table_of(name: str, listing: str) -> str:
    """Without the endless branch and the padding at its end."""
    code = INSTRUCTION.findall(listing.split(f"\n.text.{name}:")[1].split("//----")[0])
    last = max(at for at, (text, _, _) in enumerate(code) if text != "NOP")
    rows = "".join(f"    {{{low}, {high}}},  // {' '.join(text.split())}\n" for text, low, high in code[:last])
    return f"\nconstexpr auto k{name.title().replace('_', '')}Stub = std::to_array<Word>({{\n{rows}}});\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build with the tests")
    parser.add_argument("--arch", default="sm_90")
    options = parser.parse_args()
    source = output_of(options.build / "tests/bin/stub_source")
    with tempfile.TemporaryDirectory() as folder:
        ptx, cubin = Path(folder, "stubs.ptx"), Path(folder, "stubs.cubin")
        ptx.write_text(source)
        log = output_of("ptxas", "-v", f"-arch={options.arch}", ptx, "-o", cubin)
        listing = output_of("nvdisasm", "-c", "-hex", cubin)
    used = {name: int(count) for name, count in re.findall(r"function '(\w+)'.*?Used (\d+) registers", log, re.DOTALL)}
    (ROOT / f"libelastic/sass/{options.arch}_stubs.inc").write_text(
        "// Made by scripts/make_stubs.py from PTX with the SHA-256\n"
        f"// {hashlib.sha256(source.encode()).hexdigest()}\n\n"
        f"constexpr unsigned kSliceRegisters = {used['slice']};\n"
        f"constexpr unsigned kLoopRegisters = {max(used['first_run'], used['next_run'])};\n"
        + "".join(table_of(name, listing) for name in ("slice", "first_run", "next_run"))
    )


if __name__ == "__main__":
    main()
