"""`elastic doctor`. The fake driver runs no code and keeps no real time, so the size of the gain is not tested."""

import json
import os
from pathlib import Path
from typing import Any

from command_case import FAKE_CUDA, INPUTS, CommandTest

PTX = Path(__file__).resolve().parents[2] / "cli/commands/doctor/self_test.ptx"


class DoctorTest(CommandTest):
    def checks(self, status: int, *options: str) -> dict[str, Any]:
        result = self.call("doctor", "--json", *options)
        self.assertEqual((result.returncode, result.stderr), (status, ""), result.stdout)
        answer = json.loads(result.stdout)
        self.assertEqual(answer["ok"], status == 0)
        for check in answer["checks"]:
            self.assertEqual(check["remedy"] != "", check["status"] in ("warning", "failed"), check)
        return {check["check"]: check for check in answer["checks"]}

    def assert_found(self, check: Any, status: str, detail: str) -> None:
        self.assertEqual(check["status"], status, check)
        self.assertRegex(check["detail"], detail)

    def test_a_healthy_machine_whatever_the_settings(self) -> None:
        self.variables |= {"ELASTIC_MODE": "partition", "ELASTIC_REPORT": self.folder / "report"}
        self.file_with(b"", "nvidia-cuda-mps-control", 0o755)
        self.variables["PATH"] = f"{self.folder}:{self.variables['PATH']}"
        checks = self.checks(0)
        for name in ("library", "settings", "driver", "nvJitLink", "CUPTI", "cache", "MPS"):
            self.assertEqual(checks[name]["status"], "ok", checks[name])
        self.assert_found(checks["GPU"], "ok", "Fake GPU, sm_90, 32 SMs")
        self.assert_found(checks["results"], "ok", r"same as native, with [1-9]\d* of \d+ launches rewritten")
        self.assertRegex(checks["sharing"]["detail"], r"two streams had \d+\.\d\d times")
        self.assertEqual([*self.temporary.iterdir(), *self.cache.iterdir(), *self.folder.glob("report")], [])

    def test_no_driver(self) -> None:
        self.file_with(b"", "libcuda.so.1")
        self.variables["LD_LIBRARY_PATH"] = self.folder
        checks = self.checks(1)
        self.assert_found(checks["driver"], "failed", "libcuda.so.1")
        self.assertEqual(
            [checks[name]["status"] for name in ("GPU", "nvJitLink", "results")], ["skipped", "ok", "skipped"]
        )
        self.assertRegex(self.call("doctor").stdout, r"failed +driver .*\n +Install NVIDIA's driver")

    def test_an_old_driver(self) -> None:
        self.variables["FAKE_CUDA_VERSION"] = "11080"
        checks = self.checks(1)
        self.assert_found(checks["driver"], "failed", r"11\.8")
        self.assert_found(checks["nvJitLink"], "failed", "too new")
        self.assert_found(checks["CUPTI"], "warning", "too new")

    def test_no_gpu(self) -> None:
        self.variables["FAKE_CUDA_FAIL"] = "cuInit"
        self.assert_found(self.checks(1)["GPU"], "failed", "starting CUDA")

    def test_what_only_costs_speed_is_a_warning(self) -> None:
        self.variables |= {"PATH": self.folder, "ELASTIC_CACHE_DIR": self.file_with(b"")}
        checks = self.checks(0, "--no-self-test")
        self.assertEqual(
            [checks[name]["status"] for name in ("MPS", "cache", "results")], ["warning", "warning", "skipped"]
        )

    def test_a_bad_setting_and_a_missing_library(self) -> None:
        self.install_in("half", library=None)
        self.variables["ELASTIC_POLICY"] = "best"
        checks = self.checks(1)
        self.assert_found(checks["settings"], "failed", "ELASTIC_POLICY")
        self.assert_found(checks["library"], "failed", "half/lib")

    def test_a_gpu_that_fails_natively(self) -> None:
        self.variables["FAKE_CUDA_FAIL"] = "cuMemAlloc"
        self.assert_found(self.checks(1)["results"], "failed", "native run .* allocating device memory")

    def test_a_library_that_does_nothing(self) -> None:
        self.install_in("idle", library=FAKE_CUDA / "lib/libcuda.so.1")
        self.assert_found(self.checks(1)["results"], "failed", "no launch was rewritten")

    def test_a_library_that_changes_results(self) -> None:
        self.install_in("wrong", library=INPUTS / "libwrong_results.so")
        self.assert_found(self.checks(1)["results"], "failed", "differ")

    def test_the_kernels_assemble_as_they_are_and_rewritten(self) -> None:
        kernels = [kernel["name"] for kernel in json.loads(self.output_of("inspect", "--json", PTX))["kernels"]]
        self.assertEqual(len(kernels), 2)
        loops = [self.output_of("rewrite", PTX, "--kernel", name, "--mode", "loop") for name in kernels]
        for text in (PTX.read_text(), *loops):
            for architecture in ("sm_75", "sm_90"):
                result = self.execute(os.environ["PTXAS"], f"-arch={architecture}", self.file_with(text.encode()))
                self.assertEqual((result.returncode, result.stderr), (0, ""))
