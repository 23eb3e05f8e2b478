"""Root prepares kernels as the guide says, and an ordinary user's program takes them."""

import os
import subprocess
import unittest

from harness import BY_PTX, FATBIN, FIXED, PreloadTest, Run
from installation import AS_NOBODY, NOBODY, install_in, open_to_all


@unittest.skipUnless(os.geteuid() == 0, "only root can be two users")
class SiteCacheTest(PreloadTest):
    def setUp(self) -> None:
        self.prefix = self.new_folder()
        install_in(self.prefix)
        self.site = self.prefix / "cache"
        self.settings = {**open_to_all(self.prefix), **FIXED, **BY_PTX}
        prepare = [self.prefix / "bin/elastic", "prepare", "--arch=sm_90", "--kernel=plain", "--cache-dir", self.site]
        self.assertEqual(self.execute([*prepare, FATBIN], self.settings, preload=()).status, 0)

    def as_user(self, *command: object) -> tuple[Run, int]:
        """Also gives how many kernels the user's own cache took."""
        home = self.new_folder()
        os.chown(home, NOBODY, NOBODY)
        own = {"ELASTIC_CACHE_DIR": home, "ELASTIC_STATUS_DIR": home, "ELASTIC_REPORT": ""}
        settings = {**self.settings, **own, "FAKE_CUDA_LOG": home / "driver", "ELASTIC_SITE_CACHE_DIR": self.site}
        run = self.execute([*AS_NOBODY, self.prefix / "bin/elastic", *command], settings, preload=())
        if (home / "driver").exists():
            (home / "driver").rename(run.folder / "driver")
        return run, len(list(home.glob("*.elastic")))

    def launch(self) -> tuple[Run, int]:
        image = f"image={self.prefix / FATBIN.name}"
        return self.as_user("run", "--quiet", "--", self.prefix / "bin/scenarios", "launch", image)

    def test_nothing_is_compiled_again(self) -> None:
        subprocess.run(["chmod", "-R", "a+rX", self.site], check=True)
        run, compiled = self.launch()
        self.assert_right(run)
        self.assertEqual((set(run.modes), compiled), ({"loop"}, 0))

    def test_a_folder_that_is_still_private_is_named_and_the_own_cache_serves(self) -> None:
        run, compiled = self.launch()
        self.assert_right(run, warning=f"cannot read {self.site}: Permission denied")
        self.assertGreater(compiled, 0)
        doctor, _ = self.as_user("doctor", "--no-self-test")
        self.assertRegex((doctor.folder / "stdout").read_text(), "warning +site cache +cannot read")
