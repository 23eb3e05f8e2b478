"""The samples of ddedadd, which the build has compiled against today's headers.

Only `squares` uses the driver's API. CUDA's runtime refuses the fake driver, so the others end at their first call.
"""

import hashlib
from pathlib import Path

from harness import BUILD, LIBRARY
from release_case import ReleaseCase, stdout_of

STAGED, PROGRAMS = BUILD / "tests/release/samples", BUILD / "tests/release/bin"
HASHES = {
    name: hashed for hashed, name in map(str.split, Path(__file__).with_name("samples.sha256").read_text().splitlines())
}
WITH_RUNTIME = [PROGRAMS / Path(name).stem for name in HASHES if name.endswith(".cu")]


class SamplesTest(ReleaseCase):
    def test_they_are_the_releases(self) -> None:
        changed = [name for name in HASHES if hashlib.sha256((STAGED / name).read_bytes()).hexdigest() != HASHES[name]]
        self.assertEqual(changed, [], "keep the released version of these in tests/release/samples/")

    def test_squares_runs_on_its_quarter_of_the_gpu(self) -> None:
        run = self.execute([PROGRAMS / "squares"], {}, preload=())
        self.assertEqual([(each["mode"], each["logical_grid"]) for each in run.launches], [("loop", [4096, 1, 1])])
        # The fake driver runs no code, which the program must notice.
        self.assertRegex(run.messages[-1], r"the square of \d came out as")

    def test_the_others_find_every_symbol_and_reach_the_driver(self) -> None:
        for program in WITH_RUNTIME:
            with self.subTest(program.name):
                run = self.execute([program], {"LD_BIND_NOW": 1}, preload=(LIBRARY,))
                [line] = run.messages or stdout_of(run).splitlines()
                self.assertRegex(line, "installed CUDA driver|there is no GPU to launch on")

    def test_their_kernels_are_still_rewritten(self) -> None:
        for program in WITH_RUNTIME:
            with self.subTest(program.name):
                kernels = self.json("prepare", program, "--block", 256, "--policy", "fixed")["kernels"]
                self.assertNotEqual(kernels, [])
                # One that takes an elastic::Blocks has its own loop.
                self.assertEqual([each for each in kernels if each["forms"] == 0 and "6Blocks" not in each["name"]], [])
