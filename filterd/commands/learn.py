"""`filterd learn`: record what messages really were."""

from argparse import Namespace

from filterd.commands.inputs import read_inputs
from filterd.errors import FilterdError
from filterd.feedback.labels import Label, label_message
from filterd.feedback.store import open_store
from filterd.mailboxes.paths import only_mail
from filterd.mailboxes.stored import Skipped
from filterd.server.settings import load_settings
from filterd.state import State
from filterd.text import printable


def run(arguments: Namespace) -> None:
    state = State(load_settings(vars(arguments)).state)
    state.prepare()
    keyring, reporter = state.keyring(), printable(arguments.reporter)
    lines = []
    try:
        with open_store(state.labels) as store:
            for message in read_inputs(arguments.paths):
                label = label_message(message.raw, arguments.actual, reporter, keyring)
                if not label.stamp and isinstance(found := only_mail(message), Skipped):
                    raise FilterdError(f"{found.origin} is {found.reason}. Pass a whole message.")
                lines.append(f"{printable(message.origin)}: {_outcome(label, store.record(label))}")
    finally:
        # Only now: a reader that leaves early, such as head, must not cut the recording short.
        for line in lines:
            print(line)


def _outcome(label: Label, agreed: str) -> str:
    recorded = f"recorded as {label.actual}"
    if agreed != label.actual:
        recorded += f", but by all reports it is {agreed}"
    if label.stamp:
        return f"{recorded}; model {label.stamp.model_id} delivered it as {label.stamp.verdict}"
    return f"{recorded}; not in the error counts, as it has no stamp valid for this state directory"
