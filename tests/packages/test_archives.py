"""CPack's tarball and .deb."""

import shutil
import unittest
from pathlib import Path

from harness import BUILD
from packaged import CONTENTS, VERSION, class_folder, files_under, output_of


class ArchivesTest(unittest.TestCase):
    folder: Path

    @classmethod
    def setUpClass(cls) -> None:
        cls.folder = class_folder(cls)
        output_of("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", cls.folder)

    def assert_works(self, prefix: Path) -> None:
        self.assertEqual(CONTENTS - files_under(prefix), set())
        self.assertIn(VERSION, output_of(prefix / "bin/elastic", "--version"))
        maps = output_of("cat", "/proc/self/maps", LD_PRELOAD=prefix / "lib/libelastic.so")
        self.assertIn(f"{prefix}/lib/libelastic.so\n", maps)

    def test_the_tarball_works_where_it_is_unpacked(self) -> None:
        (tarball,) = self.folder.glob(f"libelastic-{VERSION}-linux-*.tar.gz")
        output_of("tar", "-xf", tarball, "-C", self.folder)
        self.assert_works(self.folder / tarball.name.removesuffix(".tar.gz"))

    @unittest.skipUnless(shutil.which("dpkg-deb"), "this is not Debian or Ubuntu")
    def test_the_deb_needs_only_glibc_and_fills_usr(self) -> None:
        (deb,) = self.folder.glob(f"libelastic_{VERSION}_*.deb")
        self.assertRegex(output_of("dpkg-deb", "--field", deb, "Depends"), r"^libc6 \(>= 2\.\d+\)$")
        output_of("dpkg-deb", "--extract", deb, self.folder / "root")
        self.assert_works(self.folder / "root/usr")
