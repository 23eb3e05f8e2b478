"""As much of an installed tree as the deployment files need."""

import os
import shutil
import subprocess
from pathlib import Path

from harness import BUILD, FAKE_CUDA, FATBIN, INPUTS, LIBRARY

DEPLOY = Path(__file__).resolve().parents[2] / "deploy"
NOBODY = 65534
AS_NOBODY = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
ISOLATED = ["unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]


def can_isolate() -> bool:
    return os.geteuid() == 0 and bool(shutil.which("unshare")) and subprocess.run([*ISOLATED, "true"]).returncode == 0


def install_in(prefix: Path) -> Path:
    """Returns the prolog."""
    for file, folder in ((BUILD / "bin/elastic", "bin"), (LIBRARY, "lib")):
        (prefix / folder).mkdir(parents=True)
        shutil.copy(file, prefix / folder)
    return Path(shutil.copytree(DEPLOY / "slurm", prefix / "share/elastic/slurm")) / "task-prolog"


def open_to_all(prefix: Path) -> dict[str, object]:
    """Adds the scenarios and the fake driver, since others may be unable to enter the build. Returns their settings."""
    shutil.copy(INPUTS / "scenarios", prefix / "bin")
    shutil.copy(FATBIN, prefix)
    shutil.copytree(FAKE_CUDA / "lib", prefix / "cuda/lib", symlinks=True)
    subprocess.run(["chmod", "-R", "a+rX", prefix], check=True)
    return {"LD_LIBRARY_PATH": prefix / "cuda/lib", "CUDA_HOME": prefix / "cuda"}
