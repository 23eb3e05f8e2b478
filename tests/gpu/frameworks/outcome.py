"""How a script tells the runner what it computed."""

import hashlib
from typing import Any


def finish(*arrays: Any) -> None:
    """Prints a digest of NumPy arrays, for comparing runs bit for bit."""
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(array.tobytes())
    print("result", digest.hexdigest(), flush=True)
