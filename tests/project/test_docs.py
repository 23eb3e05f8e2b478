"""Each relative link in the Markdown files leads somewhere, and so does each page that the code names."""

import re
import unittest
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FOLDERS = [
    ".ci",
    "bench",
    "cli",
    "cmake",
    "deploy",
    "docs",
    "interpose",
    "libelastic",
    "python",
    "scripts",
    "tests",
    "tracer",
]

CODE_BLOCK = re.compile(r"^ *```.*?^ *```", re.MULTILINE | re.DOTALL)
HEADING = re.compile(r"^#+ (.*)", re.MULTILINE)
RELATIVE_LINK = re.compile(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)")
NAMED_PAGE = re.compile(r"\b(docs/[\w/-]+\.(?:md|svg))(?:#([\w-]+))?")


def files() -> Iterator[Path]:
    """Without samples/, which the release's tests pin, and without build folders."""
    for paths in (ROOT.iterdir(), *((ROOT / folder).rglob("*") for folder in FOLDERS)):
        yield from (path for path in paths if path.is_file() and path.suffix not in (".svg", ".pyc"))


def prose_of(page: Path) -> str:
    return CODE_BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors_of(page: Path) -> set[str]:
    """As GitHub makes them."""
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in HEADING.findall(prose_of(page))}


def resolves(target: Path, anchor: str) -> bool:
    return target.exists() and (not anchor or anchor in anchors_of(target))


class DocsTest(unittest.TestCase):
    def test_links_resolve(self) -> None:
        broken = [
            f"{page.relative_to(ROOT)}: {target}#{anchor}"
            for page in files()
            if page.suffix == ".md"
            for target, anchor in RELATIVE_LINK.findall(prose_of(page))
            if not resolves(page.parent / target if target else page, anchor)
        ]
        self.assertEqual(broken, [])

    def test_named_pages_exist(self) -> None:
        broken = [
            f"{path.relative_to(ROOT)}: {target}#{anchor}"
            for path in files()
            for target, anchor in NAMED_PAGE.findall(path.read_text(encoding="utf-8", errors="replace"))
            if not resolves(ROOT / target, anchor)
        ]
        self.assertEqual(broken, [])

    def test_the_readme_lists_every_page(self) -> None:
        listed = {ROOT / target for target, _ in RELATIVE_LINK.findall(prose_of(ROOT / "README.md"))}
        self.assertEqual(set((ROOT / "docs").rglob("*.md")) - listed, set())
