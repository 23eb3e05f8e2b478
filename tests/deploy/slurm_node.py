"""Runs a one-node Slurm, given its programs' folder and its own, until the input ends.

It must be the first process in network, mount and process namespaces of its own: this Slurm authenticates nobody.
"""

import fcntl
import os
import signal
import socket
import struct
import subprocess
import sys
from pathlib import Path

SIOCSIFFLAGS, SIOCSIFADDR, IFF_UP = 0x8914, 0x8916, 1


def raise_loopback() -> None:
    with socket.socket() as handle:
        fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
        # Slurm resolves no name on a machine whose only address is 127.0.0.1.
        second = struct.pack("16sH2x4s16x", b"lo:1", socket.AF_INET, socket.inet_aton("127.0.0.2"))
        fcntl.ioctl(handle, SIOCSIFADDR, second)


def main() -> None:
    assert os.getpid() == 1
    programs, folder = map(Path, sys.argv[1:])
    raise_loopback()
    subprocess.run(["mount", "-t", "tmpfs", "tmpfs", "/dev/shm"], check=True)
    # Debian gives them other names, but they go by their own to know what they are.
    controller, node, step = (folder / name for name in ("slurmctld", "slurmd", "slurmstepd"))
    for link in (controller, node, step):
        link.symlink_to(programs / f"{link.name}-wlm")
    with (folder / "daemons.log").open("w") as log:
        for command in (f"{controller} -D", f"{node} -D -N node1 -d {step}"):
            subprocess.Popen(command.split(), stdin=subprocess.DEVNULL, stdout=log, stderr=log)
    # Slurm waits for orphans to be reaped, which falls to the first process.
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    print("started", flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    main()
