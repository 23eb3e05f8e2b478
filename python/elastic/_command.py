"""The `elastic` console command, which becomes the native one."""

import os
import signal
import sys

from ._paths import prefix


def main() -> None:
    program = prefix() / "bin/elastic"
    # Python ignores this signal, and `elastic inspect FILE | head` must end quietly.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        os.execv(program, ["elastic", *sys.argv[1:]])
    except OSError as error:
        sys.exit(f"error: cannot run {program}: {error.strerror}")
