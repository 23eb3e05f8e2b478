"""--help, the man page and completion must agree about every subcommand and option."""

import re
import shlex
import shutil
import unittest
from collections.abc import Iterator
from pathlib import Path

from command_case import CommandTest

DOCS = Path(__file__).resolve().parents[2] / "docs"
OPTION = re.compile(r"^  (--[a-z-]+)", re.MULTILINE)


class HelpTest(CommandTest):
    def helps(self, *path: str) -> Iterator[tuple[str, str]]:
        text = self.output_of(*path, "--help")
        yield " ".join(("elastic", *path)), text
        for name in re.findall(
            r"^  ([a-z]+)", text.partition("Subcommands:")[2].partition("Examples:")[0], re.MULTILINE
        ):
            yield from self.helps(*path, name)

    def test_every_subcommand_has_an_example(self) -> None:
        helps = dict(self.helps())
        self.assertIn("elastic cache clear", helps)
        for command, text in helps.items():
            self.assertIn(command, text.partition("Examples:")[2])

    def test_an_empty_value_does_not_pass_for_the_default(self) -> None:
        for command, text in self.helps():
            for option in re.findall(r"^  (--[a-z-]+) [A-Z]+(?![A-Z:])", text, re.MULTILINE):
                self.assert_fails(2, f"{option}: must not be empty", *command.split()[1:], option, "")
        self.assert_fails(2, "must not be blank", "run", "--cache-dir", " ", "true")

    def test_a_number_is_not_offered_as_the_only_choice(self) -> None:
        self.assertRegex(self.output_of("run", "--help"), r"--weight N ")
        self.assertIn("ELASTIC_WEIGHT=2.5\n", self.output_of("run", "--quiet", "--weight", "2.5", "env"))
        for command, text in self.helps():
            self.assertNotRegex(text, r"\{([^}]*,)?\d", command)
        for arguments in (["manual"], *(["completion", shell] for shell in ("bash", "zsh", "fish"))):
            self.assertNotIn("0.01", self.output_of(*arguments))

    def test_limits_and_a_jobs_name_reach_the_program_as_they_are(self) -> None:
        given = ("--compute-limit", "25%", "--memory-limit", "10GiB", "--job", "solver")
        shown = ("printenv", "ELASTIC_COMPUTE_LIMIT", "ELASTIC_MEMORY_LIMIT", "ELASTIC_JOB")
        self.assertEqual(self.output_of("run", "--quiet", *given, *shown), "25%\n10GiB\nsolver\n")

    def test_run_has_an_option_for_every_setting(self) -> None:
        variables = re.findall(r"^\| `ELASTIC_(\w+)`", (DOCS / "reference/settings.md").read_text(), re.MULTILINE)
        options = {"--" + variable.lower().replace("_", "-") for variable in variables}
        self.assertEqual(set(OPTION.findall(self.output_of("run", "--help"))), options | {"--quiet", "--share"})

    def test_the_man_page_has_every_subcommand_and_option(self) -> None:
        sections = self.output_of("manual").replace("\\-", "-").split('.SS "')[1:]
        for command, text in self.helps():
            if command not in ("elastic", "elastic model"):
                section = next(section for section in sections if section.startswith(command))
                self.assertEqual(re.findall(r"\\fB(--[a-z-]+)", section), OPTION.findall(text), command)

    @unittest.skipUnless(shutil.which("groff"), "no groff")
    def test_the_man_page_is_well_formed(self) -> None:
        result = self.execute(
            "groff", "-man", "-ww", "-Tascii", "-P-cbou", self.file_with(self.output_of("manual").encode())
        )
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        self.assertIn("$ elastic run -- ./app --frames 500", result.stdout)


class CompletionTest(CommandTest):
    def script_for(self, shell: str) -> Path:
        self.file_with(b"", "zebra.cubin")
        return self.file_with(self.output_of("completion", shell).encode(), "script")

    def assert_completes(self, offers: dict[str, list[str]]) -> None:
        self.assertEqual(offers["elastic ins"], ["inspect"])
        self.assertEqual(offers["elastic run --pol"], ["--policy"])
        self.assertEqual(offers["elastic run --quiet --policy f"], ["fixed"])
        self.assertEqual(offers["elastic cache clear --only "], ["code", "plans"])
        self.assertEqual(offers["elastic inspect --json zeb"], ["zebra.cubin"])
        self.assertEqual(offers["elastic run -- cat --pol"], [])

    lines = (
        "elastic ins",
        "elastic run --pol",
        "elastic run --quiet --policy f",
        "elastic cache clear --only ",
        "elastic inspect --json zeb",
        "elastic run -- cat --pol",
    )

    def test_bash(self) -> None:
        script = self.script_for("bash")
        complete = 'source "$0"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _elastic; echo "${COMPREPLY[@]}"'

        def offers(*words: str) -> list[str]:
            result = self.execute("bash", "-c", complete, script, *words)
            self.assertEqual(result.stderr, "")
            return result.stdout.split()

        self.assert_completes({line: offers(*line.split(" ")) for line in self.lines})
        self.assertEqual(offers("elastic", "run", "--mode", "=", "s"), ["slice"])
        self.assertIn("printf", offers("elastic", "run", "--log", "info", "--", "print"))

    @unittest.skipUnless(shutil.which("fish"), "no fish")
    def test_fish(self) -> None:
        script = self.script_for("fish")
        self.variables["HOME"] = self.folder

        def offers(line: str) -> list[str]:
            result = self.execute("fish", "--no-config", "-c", f"source {script}; complete -C {shlex.quote(line)}")
            self.assertEqual(result.stderr, "")
            return [offer.partition("\t")[0] for offer in result.stdout.splitlines()]

        self.assert_completes({line: offers(line) for line in self.lines})

    @unittest.skipUnless(shutil.which("zsh"), "no zsh")
    def test_zsh(self) -> None:
        # It completes only in its line editor, so this types into one.
        typist = r"""
            zmodload zsh/zpty; zpty editor zsh -f -i
            zpty -w editor "PS1=; autoload compinit; compinit -D -u; source $1"
            zpty -w editor "say() { echo \"<<\$BUFFER\"'>''>'; }; zle -N say; bindkey '^T' say; echo re''ady"
            zpty -r editor seen '*ready*'; zpty -n -w editor "$2"$'\t\x14'
            zpty -r editor seen '*<<*>>*'; print -r -- $seen
        """
        script = self.script_for("zsh")
        for typed, completed in (
            ("ins", "inspect"),
            ("run --policy f", "run --policy fixed"),
            ("cache clear --only p", "cache clear --only plans"),
            ("inspect zeb", "inspect zebra.cubin"),
        ):
            self.assertIn(
                f"<<elastic {completed} >>",
                self.execute("zsh", "-fc", typist, "zsh", script, f"elastic {typed}").stdout,
            )

    def test_another_shell(self) -> None:
        self.assert_fails(2, "bash", "completion", "tcsh")
