# mypy: disable-error-code="import-not-found, import-untyped"
"""Imports numba.cuda, which as of 0.30 needs a name that NumPy 2.5 has dropped."""

import importlib

import numpy

if not hasattr(numpy, "row_stack"):
    numpy.row_stack = numpy.vstack
cuda = importlib.import_module("numba.cuda")
