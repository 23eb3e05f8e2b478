"""As much of an installed tree as the task prolog needs."""

import shutil
from pathlib import Path

from harness import BUILD, LIBRARY

DEPLOY = Path(__file__).resolve().parents[2] / "deploy"


def install_in(prefix: Path) -> Path:
    """Returns the prolog."""
    for file, folder in ((BUILD / "bin/elastic", "bin"), (LIBRARY, "lib")):
        (prefix / folder).mkdir(parents=True)
        shutil.copy(file, prefix / folder)
    return Path(shutil.copytree(DEPLOY / "slurm", prefix / "share/elastic/slurm")) / "task-prolog"
