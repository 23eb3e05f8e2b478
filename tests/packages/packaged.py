"""What the tests of the packages share."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CONSUMERS = ROOT / "samples/consumers"
VERSION = os.environ["VERSION_UNDER_TEST"]
HEADERS = ROOT / "libelastic/include"
CONTENTS = {
    "bin/elastic",
    "lib/libelastic.so",
    "lib/cmake/elastic/elasticConfig.cmake",
    "lib/pkgconfig/elastic.pc",
    "share/doc/elastic/docs/guide/install.md",
    "share/man/man1/elastic.1",
    "share/bash-completion/completions/elastic",
    "share/zsh/site-functions/_elastic",
    "share/fish/vendor_completions.d/elastic.fish",
    *(f"include/{header.relative_to(HEADERS)}" for header in HEADERS.rglob("*.*")),
}


def attempt(*command: object, **variables: object) -> subprocess.CompletedProcess[str]:
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    words = list(map(str, command))
    return subprocess.run(words, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def output_of(*command: object, **variables: object) -> str:
    done = attempt(*command, **variables)
    if done.returncode != 0:
        raise AssertionError(f"{command} ended with status {done.returncode}:\n{done.stdout}")
    return done.stdout


def class_folder(tests: type[unittest.TestCase]) -> Path:
    folder = tempfile.TemporaryDirectory()
    tests.addClassCleanup(folder.cleanup)
    return Path(folder.name).resolve()


def files_under(folder: Path) -> set[str]:
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}
