"""A parent project gets our target and nothing else. The library is not compiled again: that takes minutes."""

import json
import shutil
import unittest
from pathlib import Path

from packaged import CONSUMERS, ROOT, class_folder, files_under, output_of


def commit_the_sources(repository: Path) -> None:
    for folder in ("cli", "cmake", "interpose", "libelastic"):
        shutil.copytree(ROOT / folder, repository / folder)
    shutil.copy(ROOT / "CMakeLists.txt", repository)
    git = ("git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for step in (("init", "--initial-branch=main"), ("add", "."), ("commit", "--no-gpg-sign", "--message=Sources")):
        output_of(*git, *step)


class FetchContentTest(unittest.TestCase):
    build: Path
    commands: dict[str, str]

    @classmethod
    def setUpClass(cls) -> None:
        folder = class_folder(cls)
        commit_the_sources(folder / "repository")
        cls.build = folder / "build"
        options = (f"-DGIT_URL=file://{folder}/repository", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON")
        output_of("cmake", "-S", CONSUMERS, "-B", cls.build, "-GNinja", *options)
        entries = json.loads((cls.build / "compile_commands.json").read_text())
        cls.commands = {Path(entry["file"]).name: entry["command"] for entry in entries}

    def test_the_consumers_compile_and_would_link_the_library(self) -> None:
        for program, source in (("squares", "squares.c"), ("multiples", "multiples.cu")):
            output_of("ninja", "-C", self.build, f"CMakeFiles/{program}.dir/{source}.o")
            link = output_of("ninja", "-C", self.build, "-t", "commands", "-s", program)
            self.assertIn("lib/libelastic.so", link)
            self.assertNotIn("libelastic_", link)

    def test_our_flags_stay_ours(self) -> None:
        for flag in ("-std=c++20", "-Wshadow", "-fvisibility=hidden", "-O3"):
            self.assertIn(flag, self.commands["dlsym.cpp"])
            self.assertNotIn(flag, self.commands["squares.c"] + self.commands["multiples.cu"])
        self.assertIn("CMAKE_BUILD_TYPE:STRING=\n", (self.build / "CMakeCache.txt").read_text())

    def test_the_parent_builds_only_the_library_and_installs_nothing_of_ours(self) -> None:
        self.assertNotIn("elastic_cli", output_of("ninja", "-C", self.build, "-t", "commands", "all"))
        self.assertEqual([*self.build.glob("CPack*"), *self.build.rglob("CTestTestfile.cmake")], [])
        output_of("cmake", "--install", self.build, "--prefix", self.build / "prefix")
        self.assertEqual(files_under(self.build / "prefix"), set())
