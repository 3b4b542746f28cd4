"""`filterd check`: score messages as the daemon would."""

import json
from argparse import Namespace

from filterd.commands.judging import judge_inputs


def run(arguments: Namespace) -> None:
    for batch in judge_inputs(arguments):
        lines = [json.dumps(one.figures()) if arguments.json else one.line() for one in batch]
        print("".join(f"{line}\n" for line in lines), end="")
