"""`filterd check`: score messages as the daemon would."""

import json
from argparse import Namespace
from itertools import chain

from filterd.commands.inputs import note, read_inputs
from filterd.feedback.overlay import load_overlay
from filterd.mailboxes.stored import Stored
from filterd.message.reader import read_message, text_as_message
from filterd.model.file import load_model
from filterd.model.scoring import STARTER_LEARNER
from filterd.policy.rules import mildest_ruling
from filterd.server.policy import Policy
from filterd.server.settings import load_settings
from filterd.state import State
from filterd.text import printable


def run(arguments: Namespace) -> None:
    settings = load_settings(vars(arguments))
    model = load_model(settings.model or State(settings.state).model_in_force())
    overlay = load_overlay(State(settings.state).overlay_with(settings.model))
    rules = Policy(settings).actions(arguments.recipient).rules
    texts = [] if arguments.text is None else [Stored("--text", text_as_message(arguments.text))]
    files = read_inputs(arguments.paths) if arguments.paths or not texts else []
    for message in chain(texts, files):
        read = read_message(message.raw)
        judged, _entry = overlay.apply(read, model.judge(read))
        verdict = mildest_ruling(rules, judged, read.headers).verdict
        if arguments.json:
            figures = {"score": verdict.score, "probability": verdict.probability}
            print(json.dumps({"path": message.origin, **figures, "spam": verdict.spam}))
        else:
            print(f"{verdict.label:4} {verdict.rounded_score:6.1f}  {printable(message.origin)}")
    if model.learner == STARTER_LEARNER and not arguments.json:
        note("scored with the starter model. Train your own with filterd-train fit.")
