"""An MPS daemon for one benchmark alone."""

import contextlib
import os
import subprocess
from collections.abc import Iterator

CONTROL = "nvidia-cuda-mps-control"


@contextlib.contextmanager
def mps_in(folder: str, starts: bool) -> Iterator[dict[str, str]]:
    """Gives its clients' variables. Unless it `starts`, they keep programs away from any other daemon."""
    variables = {"CUDA_MPS_PIPE_DIRECTORY": folder, "CUDA_MPS_LOG_DIRECTORY": folder}
    if starts:
        subprocess.run([CONTROL, "-d"], env=os.environ | variables, check=True)
    try:
        yield variables
    finally:
        if starts:
            subprocess.run([CONTROL], env=os.environ | variables, input=b"quit\n", check=False)
