"""`elastic.ray_options`, by itself and on a real Ray with the fake driver."""

import shutil
import sys
import tempfile
import unittest
from importlib import import_module
from pathlib import Path
from typing import Any

from harness import BUILD, SANITIZER, PreloadTest
from installation import DEPLOY, ISOLATED, can_isolate, install_in

OUT_OF_MEMORY = 2


@unittest.skipIf(SANITIZER, "Python is not built with the sanitizer")
class RayTest(PreloadTest):
    site: Path
    elastic: Any

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        # Ray's sockets need a short path.
        folder = tempfile.TemporaryDirectory(dir="/tmp")
        cls.addClassCleanup(folder.cleanup)
        cls.site = Path(folder.name).resolve()
        # As the wheel lays it out.
        install_in(shutil.copytree(DEPLOY.parent / "python/elastic", cls.site / "elastic"))
        (cls.site / "libelastic-0.dist-info").mkdir()
        (cls.site / "libelastic-0.dist-info/METADATA").write_text("Name: libelastic\nVersion: 0\n")
        sys.path.insert(0, str(cls.site))
        cls.elastic = import_module("elastic")

    def variables(self, num_gpus: object, **given: object) -> Any:
        return self.elastic.ray_options(num_gpus, runtime_env={"env_vars": given})["runtime_env"]["env_vars"]

    def test_the_users_options_stay_and_are_not_changed(self) -> None:
        own = {"OWN": "1", "LD_PRELOAD": "libm.so.6 /old/libelastic.so", "ELASTIC_MEMORY_LIMIT": "1G"}
        runtime_env = {"pip": ["numpy"], "env_vars": dict(own)}
        options = self.elastic.ray_options(0.25, library="/opt/libelastic.so", num_cpus=3, runtime_env=runtime_env)
        added = {"LD_PRELOAD": "libm.so.6:/opt/libelastic.so", "ELASTIC_COMPUTE_LIMIT": "0.25", "ELASTIC_JOB": ""}
        merged = {"pip": ["numpy"], "env_vars": own | added}
        self.assertEqual(options, {"num_gpus": 0.25, "num_cpus": 3, "runtime_env": merged})
        self.assertEqual(runtime_env["env_vars"], own)

    def test_whole_gpus_lift_the_limits_that_a_parent_task_would_hand_down(self) -> None:
        for num_gpus in (1, 2.0):
            variables = self.variables(num_gpus)
            self.assertEqual((variables["ELASTIC_COMPUTE_LIMIT"], variables["ELASTIC_MEMORY_LIMIT"]), ("", ""))

    def test_a_wrong_value_gets_one_line_that_names_it(self) -> None:
        for value in (0, -1, 0.001, 1.5, float("nan"), float("inf"), "0.25", True, None):
            self.assertRaisesRegex(ValueError, f"^num_gpus must be .*, not {value!r}$", self.variables, value)
        for name in ("ELASTIC_COMPUTE_LIMIT", "ELASTIC_MEMORY_LIMIT"):
            self.assertRaisesRegex(ValueError, f"^{name} must be .*lots.$", self.variables, 0.5, **{name: "lots"})
            self.assertRaisesRegex(TypeError, f"^{name} .* not 0.5$", self.variables, 0.5, **{name: 0.5})
        self.assertRaisesRegex(TypeError, "^runtime_env must", self.elastic.ray_options, 0.5, runtime_env="x")
        self.assertRaisesRegex(ValueError, "^library must .*'/a b'$", self.elastic.ray_options, 0.5, library="/a b")

    def test_a_task_and_an_actor_on_one_gpu_have_their_own_limits(self) -> None:
        if not (BUILD / "ray").exists() or not can_isolate():
            self.skipTest("it needs `scripts/setup test`, and root with the right to make namespaces")
        # Without this file Ray asks clouds' metadata services where it runs, even with its statistics off.
        (self.site / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        settings = {
            "HOME": self.site,
            "PYTHONPATH": f"{self.site}:{BUILD / 'ray'}",
            "RAY_USAGE_STATS_ENABLED": 0,
            # On any system, this keeps it from looking for an address other than loopback.
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": 0,
            "RAY_memory_monitor_refresh_ms": 0,
            # Other tests would starve its workers.
            "RAY_worker_niceness": 0,
            "ELASTIC_REPORT": "",
            # The fake driver fills what it allocates.
            "FAKE_CUDA_FREE_MIB": 256,
        }
        jobs = Path(__file__).with_name("ray_jobs.py")
        run = self.execute([*ISOLATED, sys.executable, "-B", jobs, self.site / "r"], settings, preload=())
        self.assertEqual(run.status, 0, run.messages)
        both = {"statuses": [0, OUT_OF_MEMORY]}
        self.assertEqual(run.facts["actor"], {**both, "mib": 128, "compute": 0.5, "own": "kept"})
        self.assertEqual(run.facts["task"], {**both, "mib": 64, "compute": 0.25, "own": None})
