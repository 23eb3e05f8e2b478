"""`python -m elastic` says where the package's files are."""

import argparse

from . import __version__, library_path, prefix

parser = argparse.ArgumentParser("python -m elastic", description="Says where libelastic is installed.")
question = parser.add_mutually_exclusive_group(required=True)
question.add_argument("--library", action="store_true", help="the file for LD_PRELOAD")
question.add_argument("--prefix", action="store_true", help="the folder for CMAKE_PREFIX_PATH")
question.add_argument("--version", action="version", version=__version__)
print(library_path() if parser.parse_args().library else prefix())
