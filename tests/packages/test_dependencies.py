"""What a user is told whose machine lacks the libraries. A folder plays the mirror."""

import re
import unittest
from pathlib import Path

from packaged import ROOT, attempt, class_folder


class DependenciesTest(unittest.TestCase):
    folder: Path

    @classmethod
    def setUpClass(cls) -> None:
        cls.folder = class_folder(cls)

    def refusal(self, *options: str) -> str:
        options += (f"-DELASTIC_DEBIAN_MIRRORS=file://{self.folder}/mirror",)
        done = attempt("cmake", "-S", ROOT, "-B", self.folder / "build", "-GNinja", *options)
        self.assertNotEqual(done.returncode, 0)
        return " ".join(done.stdout.split())

    def test_all_that_is_missing_is_named_at_once(self) -> None:
        hidden = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("spdlog", "CLI11")]
        message = self.refusal("-DELASTIC_DEPENDENCIES=installed", *hidden)
        self.assertRegex(
            message, r"nor downloaded: spdlog, (nlohmann_json, )?CLI11\b.* apt-get install .* conda install"
        )
        self.assertNotIn("Downloading", message)

    def test_a_download_with_another_hash_is_not_used(self) -> None:
        (path,) = re.findall(r"elastic_pin_spdlog (\S+)", (ROOT / "cmake/Fetch.cmake").read_text())
        archive = self.folder / "mirror/pool/main" / path
        archive.parent.mkdir(parents=True)
        archive.write_text("something else")
        self.assertRegex(self.refusal("-DELASTIC_DEPENDENCIES=fetched"), "its SHA-256 is .* apt-get install")
        self.assertEqual(list(self.folder.glob("build/fetched/*")), [])

    def test_an_unknown_choice_is_refused(self) -> None:
        self.assertIn("must be auto, installed or fetched", self.refusal("-DELASTIC_DEPENDENCIES=some"))
