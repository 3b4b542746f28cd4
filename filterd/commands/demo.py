"""`filterd demo`: show the whole product at work."""

from argparse import Namespace

from filterd.demo.tour import give_tour
from filterd.errors import FilterdError


def run(arguments: Namespace) -> None:
    if bool(arguments.ham) != bool(arguments.spam):
        raise FilterdError("pass both --ham and --spam, or neither for the sample mailbox.")
    give_tour(arguments.ham, arguments.spam, arguments.keep)
