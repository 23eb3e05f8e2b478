"""Where the wheel put its files."""

from pathlib import Path


def prefix() -> Path:
    """The folder that holds `lib`, `bin` and `include`, as for CMAKE_PREFIX_PATH."""
    return Path(__file__).resolve().parent


def library_path() -> Path:
    """The file to name in LD_PRELOAD."""
    return prefix() / "lib/libelastic.so"
