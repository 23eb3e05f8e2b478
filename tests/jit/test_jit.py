"""Cubins that the real NVRTC and nvJitLink make are traced back to their PTX, and calls reach the right library."""

from pathlib import Path

from harness import BUILD, BY_PTX, FIXED, PreloadTest

INPUTS = BUILD / "tests/jit"


class CubinsTest(PreloadTest):
    def modes_of(self, route: str, folder: Path) -> list[str]:
        settings = FIXED | BY_PTX | {"ELASTIC_CACHE_DIR": str(folder / "cache")}
        run = self.execute([INPUTS / "compiles", route, folder / "cubin"], settings)
        self.assertEqual((run.status, run.messages), (0, []))
        return run.modes

    def test_a_cubin_from_ptx_runs_as_a_loop(self) -> None:
        for route in ("nvrtc", "dlsym", "link-ptx", "link-cubin"):
            with self.subTest(route):
                self.assertEqual(self.modes_of(route, self.new_folder()), ["loop"])

    def test_link_time_optimisation_is_closed(self) -> None:
        self.assertEqual(self.modes_of("link-lto", self.new_folder()), ["native"])

    def test_a_cubin_that_the_program_kept_is_known_only_through_our_cache(self) -> None:
        first, other = self.new_folder(), self.new_folder()
        self.modes_of("nvrtc", first)
        self.assertEqual(self.modes_of("read", first), ["loop"])
        (first / "cubin").rename(other / "cubin")
        self.assertEqual(self.modes_of("read", other), ["native"])


class ReleasesTest(PreloadTest):
    def answers_of(self, *releases: int) -> list[dict[str, int]]:
        run = self.execute([INPUTS / "calls_releases", *(INPUTS / f"libplug_in_{one}.so" for one in releases)], {})
        self.assertEqual((run.status, run.messages), (0, []))
        return run.printed

    def test_each_caller_reaches_its_own_release_and_a_probe_finds_none(self) -> None:
        for releases in ((112, 113, 111), (113, 112), (113, 212)):
            with self.subTest(releases):
                expected = [{"linked": one, "pointer": one, "dlsym": one, "global": 0} for one in releases]
                self.assertEqual(self.answers_of(*releases), expected)

    def test_two_copies_of_one_release_are_kept_apart(self) -> None:
        answers = [(answer["linked"], answer["dlsym"]) for answer in self.answers_of(112, 212)]
        self.assertEqual(answers, [(112, 112), (212, 212)])
