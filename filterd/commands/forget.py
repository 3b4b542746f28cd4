"""`filterd forget`: take messages, or one reporter's labels, out of the store and its counts."""

from argparse import Namespace

from filterd.commands.inputs import read_inputs
from filterd.commands.label_flags import named_reporter, owned_state
from filterd.errors import FilterdError
from filterd.feedback.forgetting import forget_label, forget_message, forget_reporter, scrub
from filterd.feedback.labels import OPERATOR, label_message
from filterd.feedback.publishing import publish_overlay
from filterd.feedback.store import open_store
from filterd.files import remove_with_drafts
from filterd.server.settings import load_settings


def run(arguments: Namespace) -> None:
    reporter = named_reporter(arguments)
    if reporter is None and not (arguments.id or arguments.paths):
        raise FilterdError(
            "say what to forget: a message's PATH, its --id, a --reporter, or --operator."
        )
    state = owned_state(load_settings(vars(arguments)))
    keyring, keys = state.keyring(), set(arguments.id)
    for message in read_inputs(arguments.paths) if arguments.paths else []:
        keys.add(label_message(message.raw, "ham", OPERATOR, keyring).message_key)
    with open_store(state.labels) as store:
        if reporter is None:
            count = sum(forget_message(store, key) for key in keys)
        elif keys:
            count = sum(forget_label(store, key, reporter) for key in keys)
        else:
            count = forget_reporter(store, reporter)
        publish_overlay(store, state.overlay)
        scrub(store)
    remove_with_drafts(state.features)
    if not count:
        hint = " For the operator's, pass --operator." if reporter else ""
        raise FilterdError(f"the store has no such label. filterd labels lists what it has.{hint}")
    what = "messages" if reporter is None else f"labels from {reporter or 'the operator'}"
    print(f"{what} forgotten: {count:,}. A model that learnt from them stays until you retrain.")
