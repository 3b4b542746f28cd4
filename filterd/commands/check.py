"""`filterd check`: score messages as the daemon would."""

import json
from argparse import Namespace

from filterd.commands.judging import judge_inputs


def run(arguments: Namespace) -> None:
    for judged in judge_inputs(arguments):
        print(json.dumps(judged.figures()) if arguments.json else judged.line())
