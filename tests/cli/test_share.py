"""`elastic run --share`, and doctor's line on MPS, with a mock of NVIDIA's control program."""

import fcntl
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from typing import Any

from command_case import DEADLINE_SECONDS, CommandTest, Word
from test_run import state_of

MOCK = Path(__file__).resolve().with_name("mock_mps_control.py")
# Prints its pipe folder, and ends when its input does.
CLIENT = ("/bin/sh", "-c", "echo $CUDA_MPS_PIPE_DIRECTORY; read line; exit 0")


def has_ended(pid: int) -> bool:
    return state_of(pid) == "Z"


def is_locked(path: Path) -> bool:
    with path.open() as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


class MpsTest(CommandTest):
    def setUp(self) -> None:
        super().setUp()
        (self.folder / "bin").mkdir()
        script = f'#!/bin/sh\nLD_PRELOAD= exec {shlex.join([sys.executable, "-IS", str(MOCK)])} "$@"\n'
        self.control = self.file_with(script.encode(), "bin/nvidia-cuda-mps-control", 0o755)
        self.variables |= {"PATH": self.control.parent, "MOCK_MPS": self.folder}
        self.addCleanup(self.end_daemons)

    def daemons(self) -> list[Any]:
        started = self.folder / "started"
        return [json.loads(line) for line in started.read_text().splitlines()] if started.exists() else []

    def running(self) -> list[int]:
        return [daemon["pid"] for daemon in self.daemons() if not has_ended(daemon["pid"])]

    def end_daemons(self) -> None:
        for pid in self.running():
            os.kill(pid, signal.SIGKILL)

    def start_sites_daemon(self) -> int:
        Path(self.variables["CUDA_MPS_PIPE_DIRECTORY"]).mkdir()
        self.assertEqual(self.execute(self.control, "-d").returncode, 0)
        return self.running()[0]

    def client(self, *options: Word, command: tuple[Word, ...] = CLIENT, **more: Any) -> "subprocess.Popen[str]":
        return self.start("run", "--share", *options, "--", *command, stdin=subprocess.PIPE, **more)

    def pipes_of(self, client: "subprocess.Popen[str]") -> Path:
        assert client.stdout and client.stderr
        line = client.stdout.readline()
        self.assertTrue(line, line or client.stderr.read())
        return Path(line.rstrip("\n"))

    def finish(self, client: "subprocess.Popen[str]") -> None:
        errors = client.communicate(timeout=DEADLINE_SECONDS)[1]
        self.assertEqual(client.returncode, 0, errors)

    def assert_stops(self, pipes: Path) -> None:
        self.wait_until(lambda: not self.running() and not is_locked(pipes.parent / "keeper"))


class PrivateDaemonTest(MpsTest):
    def test_clients_that_start_together_share_one_daemon_until_the_last_ends(self) -> None:
        clients = [self.client(*options) for options in ([], ["--quiet"]) * 3]
        (pipes,) = {self.pipes_of(client) for client in clients}
        self.assertEqual([folder.stat().st_mode & 0o777 for folder in (pipes, pipes.with_name("log"))], [0o700] * 2)
        for client in clients[:-1]:
            self.finish(client)
        self.finish(self.client())
        self.assertEqual((len(self.daemons()), len(self.running())), (1, 1))
        self.finish(clients[-1])
        self.assert_stops(pipes)

    def test_a_client_that_comes_while_the_daemon_stops_gets_a_new_one(self) -> None:
        check = f"echo get_server_list | {shlex.quote(str(self.control))} && echo $CUDA_MPS_PIPE_DIRECTORY"
        for _ in range(8):
            pipes = self.output_of("run", "--share", "--quiet", "/bin/sh", "-c", check)
        self.assert_stops(Path(pipes.strip()))

    def test_it_stops_after_clients_were_killed_with_their_whole_group(self) -> None:
        for options in ([], ["--quiet"]):
            client = self.client(*options, start_new_session=True)
            pipes = self.pipes_of(client)
            self.assertEqual(len(self.running()), 1)
            os.killpg(client.pid, signal.SIGKILL)
            self.assert_stops(pipes)

    def test_a_child_that_outlives_the_program_is_a_client(self) -> None:
        client = self.client(command=("/bin/sh", "-c", "exec 3<&0; read line <&3 & echo $CUDA_MPS_PIPE_DIRECTORY"))
        pipes = self.pipes_of(client)
        self.assertEqual(client.wait(DEADLINE_SECONDS), 0)
        self.finish(self.client())
        self.assertEqual((len(self.daemons()), len(self.running())), (1, 1))
        self.finish(client)
        self.assert_stops(pipes)

    def test_a_client_without_the_lock_keeps_it_while_it_lives(self) -> None:
        with subprocess.Popen(CLIENT, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as lockless:
            self.file_with(f"{lockless.pid}\n".encode(), "clients")
            for _ in range(3):
                pipes = Path(self.output_of("run", "--share", "--quiet", *CLIENT).strip())
            self.assertEqual((len(self.daemons()), len(self.running())), (1, 1))
        self.assert_stops(pipes)

    def test_a_daemon_that_is_talking_to_someone_else_is_joined_and_stopped_later(self) -> None:
        first = self.client()
        pipes = self.pipes_of(first)
        busy = self.file_with(b"", "busy")
        self.finish(self.client())
        self.finish(first)
        self.wait_until(lambda: len(busy.read_text().splitlines()) >= 3)
        self.assertEqual((len(self.daemons()), len(self.running())), (1, 1))
        busy.unlink()
        self.assert_stops(pipes)

    def test_a_nested_command_holds_the_daemon_too(self) -> None:
        first = self.client()
        self.variables["CUDA_MPS_PIPE_DIRECTORY"] = pipes = self.pipes_of(first)
        second = self.client()
        self.assertEqual(self.pipes_of(second), pipes)
        self.finish(first)
        self.finish(self.client())
        self.assertEqual((len(self.daemons()), len(self.running())), (1, 1))
        self.finish(second)
        self.assert_stops(pipes)

    def test_nothing_that_stays_behind_holds_the_callers_files_or_name(self) -> None:
        read_end, write_end = os.pipe()
        os.set_blocking(read_end, False)
        first = self.client(command=(*CLIENT, str(self.folder)), pass_fds=[write_end])
        os.close(write_end)
        pipes = self.pipes_of(first)
        self.assertTrue(Path(f"/proc/{first.pid}/fd/{write_end}").exists())
        second = self.client()
        self.pipes_of(second)
        self.finish(first)
        with open(read_end, "rb", buffering=0) as unread:
            self.assertEqual(unread.read(), b"")
        named = self.execute("/bin/sh", "-c", "/bin/grep -lsaF -f - /proc/*/cmdline <<E\n$MOCK_MPS\nE").stdout
        self.assertEqual(named, "")
        self.finish(second)
        self.assert_stops(pipes)

    def test_a_clients_gpus_and_limits_stay_its_own(self) -> None:
        own = {"CUDA_VISIBLE_DEVICES": "1", "CUDA_MPS_ACTIVE_THREAD_PERCENTAGE": "30"}
        self.variables |= own
        lines = self.output_of("run", "--share", "--quiet", "/usr/bin/env").splitlines()
        seen = dict(line.split("=", 1) for line in lines)
        self.assertEqual({name: seen[name] for name in own}, own)
        self.assertEqual(own.keys() & self.daemons()[0]["variables"].keys(), set())
        self.assert_stops(Path(seen["CUDA_MPS_PIPE_DIRECTORY"]))

    def test_a_daemon_that_died_is_replaced(self) -> None:
        first = self.client()
        pipes = self.pipes_of(first)
        self.end_daemons()
        self.wait_until(lambda: not self.running())
        self.finish(self.client())
        self.assertEqual((len(self.daemons()), len(self.running())), (2, 1))
        self.finish(first)
        self.assert_stops(pipes)

    def test_a_daemon_that_hangs_is_named_and_ended_after_its_last_client(self) -> None:
        first = self.client()
        pipes = self.pipes_of(first)
        os.kill(self.running()[0], signal.SIGSTOP)
        self.assert_fails(1, f"{pipes} does not answer", "run", "--share", *CLIENT)
        self.finish(first)
        self.assert_stops(pipes)

    def test_it_stops_although_its_folder_was_removed(self) -> None:
        client = self.client()
        shutil.rmtree(self.pipes_of(client).parent)
        self.assertEqual(len(self.running()), 1)
        self.finish(client)
        self.wait_until(lambda: not self.running())

    def test_a_status_folder_too_long_for_sockets(self) -> None:
        client = self.client("--status-dir", self.folder / ("long" * 30))
        pipes = self.pipes_of(client)
        self.addCleanup(shutil.rmtree, pipes.parent)
        self.assertEqual(len(self.running()), 1)
        self.finish(client)
        self.assert_stops(pipes)

    def test_what_keeps_it_from_starting_is_named(self) -> None:
        self.file_with(b"", "refuse")
        self.assert_fails(1, "exited with status 1 (No daemon today)", "run", "--share", *CLIENT)
        (self.folder / "status").chmod(0o777)
        self.assert_fails(1, "others can write to", "run", "--share", *CLIENT)
        (self.folder / "status").chmod(0o700)
        self.control.unlink()
        self.assert_fails(1, "nvidia-cuda-mps-control is not on the PATH", "run", "--share", *CLIENT)


class SitesDaemonTest(MpsTest):
    def doctors_line(self) -> str:
        checks = json.loads(self.output_of("doctor", "--no-self-test", "--json"))["checks"]
        return next(f"{check['status']}: {check['detail']}" for check in checks if check["check"] == "MPS")

    def test_it_is_joined_and_left_running_with_or_without_the_control_program(self) -> None:
        daemon = self.start_sites_daemon()
        for _ in range(2):
            pipes = self.output_of("run", "--share", "--quiet", *CLIENT)
            self.assertEqual(pipes, f"{self.variables['CUDA_MPS_PIPE_DIRECTORY']}\n")
            self.assertIn("ok: running in", self.doctors_line())
            self.control.unlink(missing_ok=True)
        self.assertEqual(self.running(), [daemon])

    def test_a_socket_that_it_left_behind_is_passed_over(self) -> None:
        self.start_sites_daemon()
        self.end_daemons()
        self.wait_until(lambda: not self.running())
        self.assertIn("ok: `elastic run --share` starts it", self.doctors_line())
        pipes = Path(self.output_of("run", "--share", "--quiet", *CLIENT).strip())
        self.assertNotEqual(pipes, self.variables["CUDA_MPS_PIPE_DIRECTORY"])
        self.assert_stops(pipes)
        self.control.unlink()
        self.assertRegex(self.doctors_line(), "warning: .* is not on the PATH")

    def test_one_that_hangs_is_named_and_left_alone(self) -> None:
        daemon = self.start_sites_daemon()
        os.kill(daemon, signal.SIGSTOP)
        client = self.client()
        self.assertRegex(self.doctors_line(), "warning: .* does not answer")
        self.assertRegex(client.communicate(timeout=DEADLINE_SECONDS)[1], r"\Aelastic: .* does not answer\n\Z")
        self.assertEqual((client.returncode, self.running()), (1, [daemon]))
