"""The two commands on machines unlike this one, played by stand-in commands that install and build nothing."""

import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

SCRIPTS = Path(__file__).resolve().parents[2] / "scripts"
# The only real commands that the scripts can reach.
BASICS = "awk bash cat cmp cp dirname env grep ln mkdir mv nproc realpath rm sed sort tail touch tr"

NVCC = """case $1 in
  --version) echo "Cuda compilation tools, release ${TOOLKIT:-13.0}, V0" ;;
  --list-gpu-arch) printf 'compute_%s\\n' 100 75 80 86 90 ;;
  --dryrun) echo "#$ _HERE_=${0%/*}" >&2 ;;
  *) [[ -z $NO_CUPTI ]] ;;
esac"""
STAND_INS = {
    "id": "echo ${USER_ID:-0}",
    "dpkg-query": '[[ " $MISSING " != *" ${!#} "* ]] && echo installed',
    "nvidia-smi": """[[ -n $DRIVER ]] || { echo "No devices were found"; exit 6; }
        case $2 in *driver_version) echo "$DRIVER" ;; *compute_cap) echo "$CAPABILITY" ;; *) echo "Test GPU" ;; esac""",
    "pip": """while (($#)) && [[ $1 != --target ]]; do shift; done
        (($#)) || exit 0
        [[ -z $PIP_FAILS ]] || { mkdir -p "$2"; exit 1; }
        root=$2/nvidia/cu13
        mkdir -p "$root"/{bin,lib}
        cp "$HOME/toolkit/bin/nvcc" "$root/bin"
        touch "$root"/lib/lib{cudart,cupti,nvJitLink}.so.13""",
    "python3": """[[ $1 == -m ]] && exec "${@:2}"
        echo "${1##*/} ${*:2}" >>"$HOME/calls" """,
    "ctest": "exit ${CTEST_STATUS:-0}",
    **dict.fromkeys(("apt-get", "ccache", "cmake", "ninja", "git", "g++", "g++-12"), ""),
}


class ScriptsTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory(prefix="a user's home ")
        self.addCleanup(folder.cleanup)
        self.home = Path(folder.name).resolve()
        self.build = self.home / "build"
        (self.build / "tomlplusplus").mkdir(parents=True)  # or Ubuntu 22.04 would fetch it
        self.write_command(self.home / "toolkit/bin/nvcc", NVCC)
        for name, body in STAND_INS.items():
            self.write_command(self.home / "bin" / name, body)
        for name in BASICS.split():
            (self.home / "bin" / name).symlink_to(str(shutil.which(name)))

    @staticmethod
    def write_command(path: Path, body: str) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f'#!/bin/bash\necho "{path.name} $*" >>"$HOME/calls"\n{body}\n')
        path.chmod(0o755)

    def run_script(self, script: str, *arguments: str, status: int = 0, **machine: str) -> str:
        (self.home / "calls").write_text("")
        environment = {
            "HOME": str(self.home),
            "PATH": str(self.home / "bin"),
            "CUDA_HOME": str(self.home / "toolkit"),
            "ELASTIC_BUILD_DIR": str(self.build),
        }
        command = [str(SCRIPTS / script), *arguments]
        done = subprocess.run(command, env=environment | machine, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stdout + done.stderr

    def calls(self, start: str) -> str:
        return "\n".join(line for line in (self.home / "calls").read_text().splitlines() if line.startswith(start))

    def test_what_is_there_is_not_installed(self) -> None:
        self.run_script("setup", USER_ID="1000")
        self.assertIn("perfetto==", self.calls("pip install"))
        self.assertIn("Using CUDA 13.0", self.run_script("setup", USER_ID="1000"))
        self.assertEqual(self.calls("apt-get") + self.calls("pip install"), "")

    def test_root_installs_only_what_is_missing_and_says_so(self) -> None:
        (self.home / "bin/ninja").unlink()
        self.assertIn("Installing with apt: ninja-build liblz4-dev", self.run_script("setup", MISSING="liblz4-dev"))
        self.assertTrue(self.calls("apt-get install").endswith("--no-install-recommends ninja-build liblz4-dev"))

    def test_without_root_one_command_is_printed_and_nothing_is_done(self) -> None:
        output = self.run_script("test", status=1, USER_ID="1000", MISSING="libzstd-dev libgtest-dev")
        (command,) = re.findall(r"sudo .*", output)
        self.assertRegex(command, r"apt-get install .* libzstd-dev libgtest-dev$")
        self.assertEqual(self.calls("apt-get") + self.calls("cmake"), "")

    def test_wheels_stand_in_for_a_missing_toolkit_and_are_installed_once(self) -> None:
        self.assertIn("no working nvcc", self.run_script("setup", CUDA_HOME="/nowhere"))
        self.assertIn("nvidia-cuda-nvcc==", self.calls("pip install"))
        for path in ("cuda/nvidia/cu13/lib64/libcudart.so", "lib/libnvJitLink.so.13", "lib/libcupti.so.13"):
            self.assertTrue((self.build / path).exists(), path)
        self.assertIn(f"in {self.build}/cuda", self.run_script("setup", CUDA_HOME="/nowhere"))
        self.assertEqual(self.calls("pip install"), "")

    def test_a_wrapper_on_the_path_leads_to_the_real_toolkit(self) -> None:
        self.write_command(self.home / "bin/nvcc", 'exec "$HOME/toolkit/bin/nvcc" "$@"')
        (self.home / "toolkit/include").mkdir()
        (self.home / "toolkit/include/cuda.h").touch()
        self.assertIn(f"in {self.home}/toolkit\n", self.run_script("setup", CUDA_HOME=""))

    def test_an_unfit_toolkit_is_named_and_replaced(self) -> None:
        self.assertIn("it is CUDA 11.8", self.run_script("setup", TOOLKIT="11.8"))
        self.assertRegex(self.run_script("setup", NO_CUPTI="1"), r"lacks CUPTI.*\n.*Using CUDA .*/cu13")

    def test_a_failed_download_stops_and_is_tried_again(self) -> None:
        self.assertIn("pip could not", self.run_script("setup", status=1, CUDA_HOME="/nowhere", PIP_FAILS="1"))
        self.assertIn("Installing from PyPI", self.run_script("setup", CUDA_HOME="/nowhere"))

    def test_ctest_gets_the_options_and_decides_the_status(self) -> None:
        self.run_script("test", "--warnings-as-errors", "-L", "cpu", status=8, CTEST_STATUS="8")
        self.assertIn("-DELASTIC_WARNINGS_AS_ERRORS=ON", self.calls("cmake -S"))
        self.assertTrue(self.calls("ctest").endswith("-L cpu"))

    def test_the_demo_needs_and_builds_no_tests(self) -> None:
        self.run_script("demo", USER_ID="1000", MISSING="libgtest-dev")
        self.assertIn("-DELASTIC_BUILD_TESTS=OFF", self.calls("cmake -S"))
        self.assertRegex(self.calls("cmake --build"), r"--target elastic \w+ samples$")

    def test_the_demo_says_why_it_times_nothing(self) -> None:
        for driver, capability, toolkit, reason in (
            ("", "", "13.0", "no NVIDIA GPU was found"),
            ("580.65.06", "7.0", "13.0", "the Test GPU is too old: it is sm_70"),
            ("575.57.08", "8.6", "13.0", "driver 575.57.08 is too old for CUDA 13.0"),
            ("470.82", "", "12.5", "driver 470.82 is too old for CUDA 12.5"),
        ):
            with self.subTest(reason):
                output = self.run_script("demo", DRIVER=driver, CAPABILITY=capability, TOOLKIT=toolkit)
                self.assertIn(f"Nothing was timed, because {reason}", output)
                self.assertIn("arithmetic_and_bandwidth", self.calls("show_rewrites.py"))
                self.assertEqual(self.calls("compare.py"), "")

    def test_a_hidden_gpu_is_not_used(self) -> None:
        output = self.run_script("demo", DRIVER="580.65", CAPABILITY="9.0", CUDA_VISIBLE_DEVICES="")
        self.assertIn("Nothing was timed", output)

    def test_the_demo_builds_for_the_nearest_architecture_and_measures(self) -> None:
        for capability, architecture in (("7.5", 75), ("8.9", 86), ("12.0", 100)):
            with self.subTest(capability):
                self.run_script("demo", DRIVER="555.42", CAPABILITY=capability, TOOLKIT="12.8")
                self.assertRegex(self.calls("cmake -S"), f"-DCMAKE_CUDA_ARCHITECTURES={architecture}$")
                self.assertIn("lib/libelastic.so", self.calls("compare.py"))

    def test_bad_usage_exits_2(self) -> None:
        for script in ("setup", "demo", "lint"):
            self.assertIn("usage:", self.run_script(script, "--bogus", status=2))
