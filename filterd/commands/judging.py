"""What `check` and `explain` share: the messages, and the daemon's verdict on each."""

import gc
from argparse import Namespace
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

from msgspec import Struct

from filterd.batches import batches
from filterd.commands.inputs import STANDARD_INPUT, note, read_inputs
from filterd.feedback.overlay import Entry, load_overlay
from filterd.mailboxes.paths import only_mail
from filterd.mailboxes.stored import Skipped, Stored
from filterd.message.reader import Message, read_all, text_as_message
from filterd.model.file import load_model
from filterd.model.scoring import STARTER_LEARNER, Model
from filterd.model.verdict import Verdict
from filterd.policy.rules import Ruling, mildest_ruling
from filterd.server.policy import Policy
from filterd.server.settings import load_settings
from filterd.state import State
from filterd.text import printable

# Reading leaves next to no cycles, so by default the collector would search each batch in vain.
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


class Judged(Struct, frozen=True):
    """The model's `own` verdict becomes `reported` by an overlay's `entry`, then the `ruling`."""

    origin: str
    message: Message
    model: Model
    own: Verdict
    entry: Entry | None
    reported: Verdict
    ruling: Ruling

    def figures(self) -> dict[str, object]:
        verdict = self.ruling.verdict
        figures = {"score": verdict.score, "probability": verdict.probability}
        return {"path": self.origin, **figures, "spam": verdict.spam}

    def line(self) -> str:
        verdict = self.ruling.verdict
        return f"{verdict.label:4} {verdict.rounded_score:6.1f}  {printable(self.origin)}"


def judge_inputs(arguments: Namespace) -> Iterator[list[Judged]]:
    """In batches: taking messages through each step together saves a fifth of the time."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    settings = load_settings(vars(arguments))
    model = load_model(settings.model or State(settings.state).model_in_force())
    overlay = load_overlay(State(settings.state).overlay_with(settings.model))
    rules = Policy(settings).actions([name.strip("<> ") for name in arguments.recipient]).rules
    texts = [] if arguments.text is None else [Stored("--text", text_as_message(arguments.text))]
    files = _noting_non_mail(arguments.paths) if arguments.paths or not texts else []
    for batch in batches(chain(texts, files), lambda stored: len(stored.raw)):
        messages = read_all([stored.raw for stored in batch])
        judged = []
        for stored, message, own in zip(batch, messages, model.judge_all(messages), strict=True):
            reported, entry = overlay.apply(message, own)
            ruling = mildest_ruling(rules, reported, message.headers)
            judged.append(Judged(stored.origin, message, model, own, entry, reported, ruling))
        yield judged
    if model.learner == STARTER_LEARNER and not arguments.json:
        note("scored with the starter model. Train your own with filterd-train fit.")


def _noting_non_mail(paths: Sequence[Path]) -> Iterator[Stored]:
    """A folder gives only mail, but what is named is scored whatever it holds."""
    named = set(map(str, paths or [STANDARD_INPUT]))
    for stored in read_inputs(paths):
        if stored.origin in named and isinstance(found := only_mail(stored), Skipped):
            note(f"{found.origin} is {found.reason}, so it is scored as plain text.")
        yield stored
