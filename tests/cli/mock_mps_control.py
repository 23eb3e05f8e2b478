"""Plays nvidia-cuda-mps-control: one daemon for a folder, which keeps the files it inherits and leaves its socket.

In the folder MOCK_MPS, a daemon adds a line to `started`, lists the ids in `clients` as its clients, and is not made
while `refuse` exists. While `busy` exists, commands are turned away and added to it. A client that is terminated while
it lives is added to `terminated`.
"""

import contextlib
import fcntl
import json
import os
import socket
import sys
from pathlib import Path

PIPES = Path(os.environ["CUDA_MPS_PIPE_DIRECTORY"])
MOCK = Path(os.environ["MOCK_MPS"])
LONGEST_SOCKET_PATH = 107


def lives(pid: str) -> bool:
    return Path(f"/proc/{pid}/exe").exists()


def serve(listener: socket.socket) -> None:
    while True:
        with listener.accept()[0] as connection:
            command = connection.recv(256).decode()
            if command.startswith("quit"):
                return
            clients = (MOCK / "clients").read_text() if (MOCK / "clients").exists() else ""
            answers = {"get_server_list\n": "4242\n" if clients else "", "get_client_list 4242\n": clients}
            client = command.removeprefix("terminate_client 4242 ").strip()
            if client in clients.split() and lives(client):
                with (MOCK / "terminated").open("a") as terminated:
                    terminated.write(f"{client}\n")
                answers[command] = "0\n"
            try:
                connection.send(answers[command].encode())
            except (KeyError, OSError):
                continue


def start() -> None:
    if (MOCK / "refuse").exists() or len(str(PIPES / "control_privileged")) > LONGEST_SOCKET_PATH:
        sys.exit("No daemon today")
    ready, tell = os.pipe()
    if os.fork() != 0:
        os.close(tell)
        sys.exit(0 if os.read(ready, 1) else 1)
    os.setsid()
    try:
        fcntl.lockf(os.open(PIPES / "control_lock", os.O_RDWR | os.O_CREAT), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        sys.exit("An instance of this daemon is already running")
    for standard in range(3):
        os.dup2(os.open(os.devnull, os.O_RDWR), standard)
    (PIPES / "control").unlink(missing_ok=True)
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
        with (MOCK / "started").open("a") as started:
            started.write(json.dumps({"pid": os.getpid(), "variables": dict(os.environ)}) + "\n")
        listener.bind(str(PIPES / "control"))
        listener.listen()
        os.write(tell, b"1")
        serve(listener)


def ask() -> None:
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as connection:
        try:
            connection.connect(str(PIPES / "control"))
        except OSError:
            sys.exit("Cannot find MPS control daemon process")
        with contextlib.suppress(FileNotFoundError):
            os.write(os.open(MOCK / "busy", os.O_WRONLY | os.O_APPEND), sys.stdin.buffer.read())
            sys.exit("Cannot send command to MPS control daemon process")
        connection.send(sys.stdin.buffer.read())
        print(connection.recv(4096).decode(), end="")


if __name__ == "__main__":
    start() if sys.argv[1:] == ["-d"] else ask()
