"""How both programs end when something is wrong: one line, and no traceback."""

import argparse
import io
import os
import signal
import sys
from collections.abc import Callable
from typing import NoReturn

from filterd.errors import FilterdError
from filterd.text import printable


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {printable(message)}. See {self.prog} --help.\n")


def run(program: str, function: Callable[[], None]) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        function()
        if sys.stdout:  # It is None if it was closed at the start.
            sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as head, has seen enough. Python would fail again flushing at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(128 + signal.SIGPIPE)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except FilterdError as error:
        sys.exit(f"{program}: {printable(str(error))}")
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        sys.exit(f"{program}: {printable(cause)}.")
