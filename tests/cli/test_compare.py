"""`elastic compare`. What it makes of times is tested in comparison_test.cpp, with no clock."""

import json
import shlex
import signal
from typing import Any

from command_case import DEADLINE_SECONDS, FAKE_CUDA, INPUTS, LIBRARY, SANITIZER, CommandTest, Word, scenario


def shell(script: str) -> list[Word]:
    """The script finds native or elastic in $side."""
    return ["--", "sh", "-c", f"case $LD_PRELOAD in *libelastic*) side=elastic;; *) side=native;; esac; {script}"]


class CompareTest(CommandTest):
    def compared(self, script: str, status: int = 0, **options: Any) -> Any:
        result = self.call("compare", "--json", "--runs", "2", *shell(script), **options)
        self.assertEqual(result.returncode, status, result.stderr)
        return json.loads(result.stdout)

    def test_runs_alternate_after_a_warm_up_that_does_not_count(self) -> None:
        self.variables["LD_PRELOAD"] = f"{SANITIZER} {LIBRARY}"
        found = self.compared("echo $side >> order")
        self.assertEqual(
            (self.folder / "order").read_text().split(), ["native", "elastic", "native", "elastic", "elastic", "native"]
        )
        self.assertEqual([len(found[side]["seconds"]) for side in ("native", "elastic")], [2, 2])
        self.assertLessEqual(found["speedup"]["low"], found["speedup"]["ratio"])
        self.assertLessEqual(found["speedup"]["ratio"], found["speedup"]["high"])

    def test_the_table_says_what_the_library_did(self) -> None:
        silent = shell(shlex.join(map(str, scenario("launch"))) + " > /dev/null")
        text = self.output_of("compare", "--runs", "2", "--policy", "fixed", *silent)
        self.assertRegex(text, r"native +2 +[\d.]+ s")
        self.assertRegex(text, r"library +active .* 2 of 2 launches ran elastic")
        self.assertEqual(list(self.temporary.iterdir()), [])

    def test_energy(self) -> None:
        self.variables["LD_LIBRARY_PATH"] = f"{INPUTS / 'nvml'}:{FAKE_CUDA / 'lib'}"
        self.assertIsNone(self.compared("true")["energy"])
        found = self.compared("if [ $side = native ]; then printf 1234; else printf 123; fi >> joules")
        self.assertEqual((found["native"]["joules"], found["elastic"]["joules"]), ([4, 4], [3, 3]))
        self.assertAlmostEqual(found["energy"]["ratio"], 0.75)
        self.assertEqual(found["energy"]["verdict"], "less")

    def test_output_that_differs_is_shown_as_text(self) -> None:
        result = self.call("compare", "--runs", "2", *shell(r"printf 'same\n\033[2J%s\n' $side"))
        self.assertEqual(result.returncode, 3)
        self.assertRegex(
            result.stdout, r"DIFFERENT, first in line 2\n +native: +\?\[2Jnative\n +elastic: \?\[2Jelastic\n"
        )

    def test_what_varies_natively_is_not_held_against_it(self) -> None:
        found = self.compared("echo took $$ ms, sum 7; echo $side >&2")
        self.assertEqual((found["output"]["verdict"], found["output"]["varying_words"]), ("same_where_stable", 1))

    def test_large_output_counts_to_its_last_byte(self) -> None:
        self.assertEqual(self.compared("head -c 50000000 /dev/zero")["output"]["verdict"], "same")
        self.assertEqual(self.compared("head -c 50000000 /dev/zero; echo $side", 3)["output"]["verdict"], "different")

    def test_each_run_reads_the_whole_file(self) -> None:
        with self.file_with(b"line\n").open() as given:
            self.compared("cat >> seen", stdin=given)
        self.assertEqual((self.folder / "seen").read_text(), "line\n" * 6)

    def test_no_run_reads_a_pipe(self) -> None:
        result = self.call("compare", "--runs", "2", "cat", stdin=None, input="once\n")
        self.assertIn("stdin is a pipe", result.stderr)
        self.assertIn("none to compare", result.stdout)

    def test_a_child_that_keeps_the_output_open_does_not_hold_it_up(self) -> None:
        self.addCleanup(self.wait_until, lambda: not list(self.folder.glob("alive-*")))
        self.addCleanup((self.folder / "stop").touch)
        found = self.compared("touch alive-$$; (until [ -e stop ]; do sleep 0.1; done; rm alive-$$) & echo done")
        self.assertEqual(found["output"]["verdict"], "same")

    def test_a_failure_names_the_run_and_shows_its_errors(self) -> None:
        result = self.call("compare", *shell("[ $side = native ] || { echo out of luck >&2; exit 9; }"))
        self.assertEqual((result.returncode, result.stdout), (1, ""))
        self.assertEqual(result.stderr, "elastic: the elastic warm-up of sh exited with status 9\n  out of luck\n")
        self.assert_fails(1, "native warm-up of sh was ended by signal 9", "compare", *shell("kill -KILL $$"))
        self.assert_fails(1, "cannot run ./missing", "compare", "./missing")

    def test_an_interruption_gives_what_there_is(self) -> None:
        script = "echo >> runs; [ $(wc -l < runs) -lt 8 ] || { touch stuck; exec sleep 600; }"
        process = self.start(
            "compare", "--json", *shell(script), preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
        )
        self.wait_until((self.folder / "stuck").exists)
        process.send_signal(signal.SIGINT)
        output, errors = process.communicate(timeout=DEADLINE_SECONDS)
        self.assertEqual((process.returncode, errors), (-signal.SIGINT, "elastic: interrupted after 2 pairs of runs\n"))
        self.assertEqual(len(json.loads(output)["native"]["seconds"]), 2)

    def test_a_terminal_gets_a_progress_bar(self) -> None:
        self.assertRegex(self.on_terminal("compare", "--runs", "2", "true"), r"\r\[#+-+\] 3/6 elastic run")

    def test_bad_usage(self) -> None:
        self.assert_fails(2, "COMMAND", "compare")
        self.assert_fails(2, "from 2 to", "compare", "--runs", "1", "true")
