"""`elastic run`: the program must not notice it, and the summary must be true."""

import fcntl
import json
import os
import shlex
import shutil
import signal
import sys
import termios
import unittest
from pathlib import Path

from command_case import DEADLINE_SECONDS, INPUTS, LIBRARY, PROGRAM, SANITIZER, CommandTest, Word, scenario

# Prints each of its signals, and ends after SIGUSR1. Pending ones come lowest first.
LISTENER = """
import signal, sys
heard = {signal.SIGHUP, signal.SIGINT, signal.SIGUSR1, signal.SIGABRT, signal.SIGXCPU, signal.SIGPWR}
signal.pthread_sigmask(signal.SIG_BLOCK, heard)
print("ready", flush=True)
while (number := signal.sigwait(heard)) != signal.SIGUSR1:
    print(number.name, flush=True)
sys.exit(7)
"""


def in_shell(command: list[Word]) -> str:
    return shlex.join(map(str, command))


def state_of(pid: int) -> str:
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]
    except (FileNotFoundError, ProcessLookupError):
        return "Z"


class ProcessTest(CommandTest):
    def variables_under(self, *options: Word) -> dict[str, str]:
        return dict(line.split("=", 1) for line in self.call("run", *options, "--", "env").stdout.splitlines())

    def test_arguments_and_input_arrive_untouched(self) -> None:
        words = ["", "two words", "[a,b]", "--help", "--", "--quiet", "$HOME;*"]
        for separator in (["--"], []):
            result = self.call("run", "--log", "warn", *separator, "printf", "<%s>", *words)
            self.assertEqual(result.stdout, "".join(f"<{word}>" for word in words))
        self.assertEqual(self.call("run", "cat", stdin=None, input="typed").stdout, "typed")

    def test_it_ends_as_the_program_does(self) -> None:
        for quiet in ([], ["--quiet"]):
            self.assertEqual(self.call("run", *quiet, "sh", "-c", "exit 42").returncode, 42)
            self.assertEqual(self.call("run", *quiet, "sh", "-c", "kill -TERM $$").returncode, -signal.SIGTERM)
        self.assertEqual(list(self.temporary.iterdir()), [])

    def test_the_status_survives_an_ignored_sigchld_and_a_closed_stderr(self) -> None:
        read_end, write_end = os.pipe()
        os.close(read_end)
        with open(write_end, "w") as unread:
            result = self.call(
                "run",
                "sh",
                "-c",
                "exit 3",
                stderr=unread,
                preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN),
            )
        self.assertEqual(result.returncode, 3)

    def test_what_cannot_be_started(self) -> None:
        truncated = self.file_with(PROGRAM.read_bytes()[:40], "truncated", 0o755)
        for quiet in ([], ["--quiet"]):
            self.assert_fails(127, "no?such: command not found", "run", *quiet, "no\nsuch")
            self.assert_fails(127, "No such file", "run", *quiet, "./missing")
            self.assert_fails(126, "Permission denied", "run", *quiet, self.file_with(b"true\n"))
            self.assert_fails(126, "Permission denied", "run", *quiet, self.folder)
            self.assert_fails(126, "format", "run", *quiet, truncated)

    def test_a_script_needs_no_first_line(self) -> None:
        self.assertEqual(self.output_of("run", "--quiet", self.file_with(b"echo $1\n", mode=0o755), "hi"), "hi\n")

    def test_options_become_variables(self) -> None:
        found = self.variables_under("--policy=fixed", "--block-threads", "64", "--cache-dir", "here")
        self.assertEqual((found["ELASTIC_POLICY"], found["ELASTIC_BLOCK_THREADS"]), ("fixed", "64"))
        self.assertEqual(found["ELASTIC_CACHE_DIR"], str(self.folder / "here"))

    def test_only_a_report_that_was_asked_for_has_a_timeline(self) -> None:
        self.assertEqual(self.variables_under()["ELASTIC_TIMELINE"], "off")
        self.assertNotIn("ELASTIC_TIMELINE", self.variables_under("--report", "kept.json"))
        self.assertNotIn("ELASTIC_REPORT", self.variables_under("--quiet"))

    def test_other_preloads_stay_and_ours_comes_once(self) -> None:
        self.variables["LD_PRELOAD"] = f"{SANITIZER} {LIBRARY} libm.so.6"
        self.assertEqual(
            self.variables_under()["LD_PRELOAD"],
            f"{SANITIZER}:libm.so.6:{LIBRARY.parent.resolve() / LIBRARY.name}".lstrip(":"),
        )

    @unittest.skipIf(SANITIZER, "two sanitizers")
    def test_a_program_with_its_own_options_for_addresssanitizer(self) -> None:
        code = (
            b'const char* __asan_default_options(void) { return "protect_shadow_gap=0"; } int main(void) { return 7; }'
        )
        program = self.folder / "sanitized"
        self.execute("gcc", "-fsanitize=address", self.file_with(code, "sanitized.c"), "-o", program)
        self.assertEqual(self.call("run", program).returncode, 7)

    def test_bad_usage(self) -> None:
        self.assert_fails(2, "COMMAND", "run")
        self.assert_fails(2, "COMMAND", "run", "--quiet", "--")
        self.assert_fails(2, "--policy", "run", "--policy", "best", "true")
        self.assert_fails(2, "from 1 to 1024", "run", "--block-threads", "0", "true")
        self.assert_fails(2, "--polcy", "run", "--polcy", "auto", "true")

    def test_a_missing_library(self) -> None:
        self.install_in("half", library=None)
        self.assert_fails(1, "libelastic.so", "run", "true")


class SignalTest(CommandTest):
    def test_signals_are_passed_on(self) -> None:
        process = self.start("run", sys.executable, "-c", LISTENER)
        assert process.stdout is not None
        self.assertEqual(process.stdout.readline(), "ready\n")
        for number in (signal.SIGINT, signal.SIGHUP, signal.SIGABRT, signal.SIGXCPU, signal.SIGPWR):
            process.send_signal(number)
            self.assertEqual(process.stdout.readline(), f"{number.name}\n")
        process.send_signal(signal.SIGUSR1)
        self.assertEqual(process.wait(DEADLINE_SECONDS), 7)

    def test_ctrl_c_arrives_once(self) -> None:
        master, slave = os.openpty()
        with open(master, "wb", buffering=0) as keyboard, open(slave, "rb") as terminal:
            process = self.start(
                "run",
                sys.executable,
                "-c",
                LISTENER,
                stdin=terminal,
                start_new_session=True,
                preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
            )
            assert process.stdout is not None
            self.assertEqual(process.stdout.readline(), "ready\n")
            # While it is stopped, a second signal from it could not merge with the terminal's.
            process.send_signal(signal.SIGSTOP)
            self.wait_until(lambda: state_of(process.pid) == "T")
            keyboard.write(b"\x03")
            self.assertEqual(process.stdout.readline(), "SIGINT\n")
            process.send_signal(signal.SIGCONT)
            process.send_signal(signal.SIGUSR1)
            self.assertEqual((process.stdout.read(), process.wait(DEADLINE_SECONDS)), ("", 7))

    def test_a_signal_for_the_group_arrives_once(self) -> None:
        process = self.start("run", sys.executable, "-c", LISTENER, start_new_session=True)
        assert process.stdout is not None
        self.assertEqual(process.stdout.readline(), "ready\n")
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
        self.wait_until(lambda: len(children.read_text().split()) == 2)
        process.send_signal(signal.SIGSTOP)
        self.wait_until(lambda: state_of(process.pid) == "T")
        os.killpg(process.pid, signal.SIGHUP)
        self.assertEqual(process.stdout.readline(), "SIGHUP\n")
        process.send_signal(signal.SIGCONT)
        for number in (signal.SIGINT, signal.SIGHUP):
            process.send_signal(number)
            self.assertEqual(process.stdout.readline(), f"{number.name}\n")
        process.send_signal(signal.SIGUSR1)
        self.assertEqual((process.stdout.read(), process.wait(DEADLINE_SECONDS)), ("", 7))

    def test_both_stop_and_go_on(self) -> None:
        def as_a_job() -> None:
            os.setpgid(0, 0)
            signal.signal(signal.SIGTSTP, signal.SIG_DFL)

        process = self.start("run", "sh", "-c", "echo $$; exec sleep 600", preexec_fn=as_a_job)
        assert process.stdout is not None
        both = (process.pid, int(process.stdout.readline()))
        for _ in range(2):
            process.send_signal(signal.SIGTSTP)
            self.wait_until(lambda: all(state_of(pid) == "T" for pid in both))
            process.send_signal(signal.SIGCONT)
            self.wait_until(lambda: all(state_of(pid) == "S" for pid in both))

    def test_the_program_does_not_outlive_sigkill(self) -> None:
        process = self.start("run", "sh", "-c", "echo $$; exec sleep 600")
        assert process.stdout is not None
        child = int(process.stdout.readline())
        process.kill()
        self.wait_until(lambda: state_of(child) == "Z")


class ForeignProgramTest(CommandTest):
    def bystander(self, *flags: Word) -> Path:
        path = self.folder / "bystander"
        source = Path(__file__).resolve().with_name("bystander.c")
        built = self.execute("cc", "-nostdlib", "-Wl,-e,start", *flags, source, "-o", path)
        self.assertEqual(built.returncode, 0, built.stderr)
        return path

    def loader(self, pattern: str) -> str:
        loader = next(Path("/lib").glob(pattern), None)
        if loader is None or SANITIZER:
            self.skipTest(f"no {pattern}, or it cannot take a sanitizer")
        return f"-Wl,--dynamic-linker={loader}"

    def assert_runs(self, cause: str, *arguments: Word) -> None:
        result = self.call("run", *arguments)
        self.assertEqual(result.returncode, 7, result.stderr)
        self.assertRegex(result.stderr, rf"(?s)\Aelastic: not active: .*bystander {cause}")

    def test_musl(self) -> None:
        program = self.bystander("-fPIE", "-pie", self.loader("ld-musl-*.so.1"))
        script = self.file_with(f"#!{program} -x\n".encode(), "script", 0o755)
        self.variables["PATH"] = f"{self.folder}:{self.variables['PATH']}"
        for arguments in ([program], ["--quiet", program], ["bystander"], [script]):
            self.assert_runs("is linked against musl", *arguments)
        self.assert_fails(1, "is linked against musl", "compare", program)

    def test_32_bits(self) -> None:
        self.assert_runs("is a 32-bit program", self.bystander("-m32", "-fPIE", "-pie", self.loader("ld-linux.so.2")))

    def test_static(self) -> None:
        self.assert_runs("is linked statically", self.bystander("-static"))

    def test_what_cannot_be_told_is_listed(self) -> None:
        summary = self.call("run", "true").stderr
        self.assertRegex(summary, "(?s)musl.*RTLD_DEEPBIND")
        self.assertNotRegex(summary, "weak|statically")

    def test_a_weak_reference(self) -> None:
        self.assertIn("has a weak reference to cuLaunchKernel", self.call("run", INPUTS / "weak_probe").stderr)


class SummaryTest(CommandTest):
    def summary_of(self, *arguments: Word) -> str:
        result = self.call("run", *arguments)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stderr

    def test_no_cuda(self) -> None:
        self.assertIn("not active", self.summary_of("true"))

    def test_what_it_did(self) -> None:
        summary = self.summary_of("--policy", "fixed", *scenario("launch"))
        self.assertEqual(
            summary, "elastic: active in 1 process with the policy fixed: 2 of 2 launches ran elastic (2 loop)\n"
        )
        self.assertEqual(self.summary_of("--quiet", *scenario("launch")), "")

    def test_why_not(self) -> None:
        self.assertRegex(
            self.summary_of(*scenario("launch")),
            r"none elastic\n.* plain ran native \(2 launches\): its stream was alone\n",
        )
        self.assertIn("the policy is off", self.summary_of("--policy", "off", *scenario("launch")))

    def test_children_count_too(self) -> None:
        script = f"{in_shell(scenario('launch'))}; cd /; {in_shell(scenario('launch', kernel='returns_early'))}"
        summary = self.summary_of("--policy", "fixed", "sh", "-c", script)
        self.assertRegex(summary, r"2 processes .* 4 of 4 launches ran elastic \(2 loop, 2 slice\)")

    def test_the_users_report_is_kept_and_an_old_one_is_not_read(self) -> None:
        self.file_with(b'report = "toml-%p.json"', "settings.toml")
        for options, pattern in (
            (["--report", "[a]-%p-%r.json"], "?a?-*-0.json"),
            (["--config", "settings.toml"], "toml-*"),
        ):
            for runs in (1, 2):
                self.assertRegex(
                    self.summary_of(*options, *scenario("launch")), r"(?s)active in 1 process.*elastic report /"
                )
                self.assertEqual(len(list(self.folder.glob(pattern))), runs)
            self.assertIn("not active", self.summary_of(*options, "true"))

    def test_other_runs_and_other_files_are_left_out(self) -> None:
        launch = in_shell(scenario("launch"))
        other = f"env -u ELASTIC_RUN_ID {in_shell([self.elastic, 'run'])} {launch} 2> /dev/null"
        script = f"{other}; echo text > app.1.log; {launch}"
        self.assertRegex(self.summary_of("--report", "app.%p", "sh", "-c", script), "^elastic: active in 1 process ")
        self.assertRegex(self.summary_of("--report", "app", "sh", "-c", other), r"^elastic: another run .*%p.*\n$")

    def test_a_run_inside_it_counts(self) -> None:
        self.assertEqual(self.summary_of(self.elastic, "run", *scenario("launch")).count("active in 1 process"), 2)

    def test_a_report_that_cannot_be_written_does_not_mean_not_active(self) -> None:
        summary = self.summary_of("--report", "absent/%p.json", *scenario("launch"))
        self.assertRegex(summary, r"\nelastic: cannot write a report in .*/absent/: No such file or directory\n$")

    def test_nor_does_a_full_disk(self) -> None:
        fill = "mount -t tmpfs -o size=4k none tmp && head -c 4096 /dev/zero > tmp/filler"
        on_full_disk = ("unshare", "-rm", "sh", "-c", f'{fill} && exec "$@"', "sh")
        if shutil.which("unshare") is None or self.execute(*on_full_disk, "true").returncode != 0:
            self.skipTest("no file system can be mounted")
        for options, expected in (([], "active in 1"), (["--report", "tmp/out"], "a report in .*: No space left")):
            result = self.execute(*on_full_disk, self.elastic, "run", *options, *scenario("launch"))
            self.assertEqual(result.returncode, 0)
            self.assertRegex(result.stderr, expected)

    def test_a_report_that_nobody_reads_leaves_the_status_alone(self) -> None:
        read_end, write_end = os.pipe()
        os.close(read_end)
        with open(write_end, "w") as unread:
            result = self.call("run", "--quiet", "--report", "/dev/stderr", *scenario("launch"), stderr=unread)
        self.assertEqual(result.returncode, 0)

    def test_a_percent_sign_in_the_working_folder_is_no_number(self) -> None:
        self.folder /= "100%real (a+b)"
        self.folder.mkdir()
        self.assertIn("active in 1", self.summary_of("--report", "option", *scenario("launch")))
        self.variables["ELASTIC_REPORT"] = "variable"
        self.assertIn("active in 1", self.summary_of(*scenario("launch")))
        self.assertEqual(sorted(path.name for path in self.folder.iterdir()), ["option", "variable"])

    def test_a_tmpdir_that_is_no_folder(self) -> None:
        self.variables["TMPDIR"] = self.file_with(b"")
        self.assertIn("active in 1", self.summary_of(*scenario("launch")))

    def summary_of_report(self, text: str) -> str:
        return self.summary_of("--report", "out", "cp", self.file_with(text.encode()), "out")

    def test_the_heaviest_reasons_come_with_remedies_and_stay_text(self) -> None:
        def kernel(name: str, reason: str, launches: int) -> dict[str, object]:
            counts = {"native": launches, "loop": 0, "slice": 0, "partition": 0}
            return {"name": name, "reason": reason, "remedy": f"Mend {reason}.", "launches": counts}

        kernels = [
            kernel("rare", "d", 1),
            kernel("_Z5scalePf", "a", 9),
            kernel("x", "a", 2),
            kernel("\x1b[2J\n", "b", 10),
            kernel("y", "c", 3),
        ]
        streams = [{"id": 1, "progress": 0.91}, {"id": 2, "progress": 0.5}]
        summary = self.summary_of_report(json.dumps({"version": 1, "kernels": kernels, "streams": streams}))
        self.assertIn("2 streams kept 91%, 50% of their speed", summary)
        self.assertIn(
            "scale and 1 other kernel ran native (11 launches): a\nelastic:   Mend a.\nelastic: ?[2J? ran", summary
        )
        self.assertIn("1 more reason", summary)
        self.assertNotIn("rare", summary)

    def test_a_damaged_report_gets_one_line(self) -> None:
        self.assertRegex(self.summary_of_report('{"version": 1, "kern'), r"^elastic: .*/out.*\n$")

    def test_a_copy_in_an_awkward_folder(self) -> None:
        for name in ("my tools", "12:30"):
            self.install_in(name)
            link = self.folder / f"link-{len(name)}"
            link.symlink_to(self.elastic)
            self.elastic = link
            self.assertRegex(self.summary_of("--policy", "fixed", *scenario("launch")), r"^elastic: .*2 loop\)\n$")
