"""A test that lacks a server or a corpus is skipped by name, but fails in CI."""

import os
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest


def missing(what):
    if os.environ.get("CI"):
        pytest.fail(f"CI needs {what}")
    pytest.skip(f"needs {what}")


def program(name):
    path = shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin")
    return path or missing(f"the program {name}")


def root(reason):
    if os.geteuid() != 0:
        missing(f"root, {reason}")


@contextmanager
def open_folder():
    """A folder that a server's own user can enter, which pytest's are not."""
    with tempfile.TemporaryDirectory(prefix="filterd-test-") as name:
        Path(name).chmod(0o755)
        yield Path(name)
