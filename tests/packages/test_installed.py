"""Other projects build against an installed tree, also after it was moved."""

import shutil
from pathlib import Path

from harness import BUILD, PreloadTest
from packaged import CONSUMERS, CONTENTS, VERSION, attempt, class_folder, files_under, output_of


class InstalledTest(PreloadTest):
    prefix: Path

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        folder = class_folder(cls)
        output_of("cmake", "--install", BUILD, "--prefix", folder / "first")
        cls.prefix = (folder / "first").rename(folder / "moved")

    def consumers(self) -> Path:
        return Path(shutil.copytree(CONSUMERS, self.new_folder() / "consumers"))

    def built_by_cmake(self, *options: str) -> Path:
        source, build = self.consumers(), self.new_folder()
        output_of("cmake", "-S", source, "-B", build, "-GNinja", f"-DCMAKE_PREFIX_PATH={self.prefix}", *options)
        output_of("cmake", "--build", build)
        return build

    def assert_start_without_a_gpu(self, *programs: Path) -> None:
        for program in programs:
            self.assertRegex(output_of("ldd", program), f"libelastic.so => {self.prefix}/")
            done = attempt(program, CUDA_VISIBLE_DEVICES="")
            line = f"libelastic {VERSION} is linked, but there is no GPU to launch on\n"
            self.assertEqual((done.returncode, done.stdout), (77, line))

    def test_it_holds_one_library_and_all_the_headers(self) -> None:
        self.assertEqual(CONTENTS - files_under(self.prefix), set())
        libraries = {path.name for path in self.prefix.glob("lib/lib*")}
        self.assertEqual(libraries - {"libelastic_tracer.so"}, {"libelastic.so"})
        self.assertIn(
            "soname: [libelastic.so]", output_of("readelf", "-d", self.prefix / "lib/libelastic.so", LC_ALL="C")
        )
        self.assertIn(VERSION, output_of(self.prefix / "bin/elastic", "--version"))

    def test_find_package(self) -> None:
        build = self.built_by_cmake()
        self.assert_start_without_a_gpu(build / "squares", build / "multiples")

    def test_a_project_of_only_c_makes_an_explicit_launch(self) -> None:
        run = self.execute([self.built_by_cmake("-DWITH_CUDA=OFF") / "squares"], {}, preload=())
        self.assertEqual([(each["mode"], each["logical_grid"]) for each in run.launches], [("loop", [4096, 1, 1])])
        # The fake driver runs no code, which the program must notice.
        self.assertEqual(run.status, 1)
        self.assertRegex(run.messages[-1], r"the square of \d came out as")

    def test_pkg_config(self) -> None:
        source, path = self.consumers(), self.prefix / "lib/pkgconfig"
        self.assertEqual(output_of("pkg-config", "--modversion", "elastic", PKG_CONFIG_PATH=path), f"{VERSION}\n")
        output_of("make", "-C", source, PKG_CONFIG_PATH=path)
        self.assert_start_without_a_gpu(source / "squares", source / "multiples")

    def test_a_request_for_a_later_version_is_refused(self) -> None:
        source = self.new_folder()
        (source / "CMakeLists.txt").write_text("project(later NONE)\nfind_package(elastic 99 REQUIRED)\n")
        done = attempt("cmake", "-S", source, "-B", source / "build", "-GNinja", f"-DCMAKE_PREFIX_PATH={self.prefix}")
        self.assertNotEqual(done.returncode, 0)
        self.assertIn(f"version: {VERSION}", done.stdout)
