"""The options that make a Ray task's or actor's part of a GPU its limits. Nothing here needs Ray itself."""

import functools
import os
import re
import subprocess
from collections.abc import Mapping
from numbers import Real
from typing import Any

from ._paths import library_path, prefix

LIMITS = ("ELASTIC_COMPUTE_LIMIT", "ELASTIC_MEMORY_LIMIT")
LEAST_LIMIT = 0.01


def limit_for(num_gpus: object) -> str:
    """Empty, which is no limit, for whole GPUs."""
    if isinstance(num_gpus, Real) and not isinstance(num_gpus, bool):
        gpus = float(num_gpus)
        if LEAST_LIMIT <= gpus < 1:
            return str(gpus)
        if gpus >= 1 and gpus.is_integer():
            return ""
    raise ValueError(f"num_gpus must be from {LEAST_LIMIT} to 1, or a whole number above that, not {num_gpus!r}")


@functools.cache
def check_limit(name: str, value: str) -> None:
    """Asks the command, which reads a limit as the library will."""
    command = [str(prefix() / "bin/elastic"), "run", "--quiet", "--", "true"]
    checked = subprocess.run(command, env={name: value, "PATH": os.defpath}, capture_output=True, text=True)
    if checked.returncode != 0:
        raise ValueError(checked.stderr.strip().removeprefix("elastic: "))


def mapping_of(name: str, value: object) -> dict[str, Any]:
    if value is not None and not isinstance(value, Mapping):
        raise TypeError(f"{name} must be a dictionary, not {value!r}")
    return dict(value or {})


def with_library(preloaded: str, library: str) -> str:
    # The loader has no way to quote.
    if not os.path.isabs(library) or re.search(r"[ :$]", library):
        raise ValueError(f"library must be an absolute path with no space, colon or dollar sign, not {library!r}")
    others = [path for path in re.split("[ :]", preloaded) if path and "libelastic.so" not in os.path.basename(path)]
    return ":".join([*others, library])


def ray_options(num_gpus: float, *, library: str | os.PathLike[str] | None = None, **options: Any) -> dict[str, Any]:
    """Ray's `options`, plus what preloads the library and limits a worker to `num_gpus` of a GPU's time and memory:

        @ray.remote(**elastic.ray_options(num_gpus=0.25))

    A limit among the `env_vars` of `runtime_env` wins. `library` is its path on the workers, if that is another.
    """
    limit = limit_for(num_gpus)
    runtime_env = mapping_of("runtime_env", options.get("runtime_env"))
    given = mapping_of("env_vars", runtime_env.get("env_vars"))
    for name, value in given.items():
        if not isinstance(value, str):
            raise TypeError(f"{name} in env_vars must be a string, not {value!r}")
        # Ray expands variables on the worker's node.
        if name in LIMITS and "$" not in value:
            check_limit(name, value)
    preload = with_library(given.get("LD_PRELOAD", "${LD_PRELOAD}"), os.fspath(library or library_path()))
    # Workers that inherited a job's name would have one limit between them.
    runtime_env["env_vars"] = {**dict.fromkeys(LIMITS, limit), "ELASTIC_JOB": "", **given, "LD_PRELOAD": preload}
    return {**options, "num_gpus": num_gpus, "runtime_env": runtime_env}
