"""`filterd forget`: take messages, or one reporter's labels, out of the store and its counts."""

from argparse import Namespace

from filterd.commands.inputs import read_inputs
from filterd.commands.label_flags import owned_state
from filterd.errors import FilterdError
from filterd.feedback.forgetting import forget_message, forget_reporter, scrub, withdraw
from filterd.feedback.labels import label_message, reporter_name
from filterd.feedback.publishing import publish_overlay
from filterd.feedback.store import open_store
from filterd.server.settings import load_settings


def run(arguments: Namespace) -> None:
    reporter = reporter_name(arguments.reporter or "")
    if not (reporter or arguments.id or arguments.paths):
        raise FilterdError("say what to forget: a message's PATH, its --id, or a --reporter.")
    if arguments.reporter == "":
        raise FilterdError("--reporter is empty. Give a name, or leave it out.")
    state = owned_state(load_settings(vars(arguments)))
    keyring, keys = state.keyring(), set(arguments.id)
    for message in read_inputs(arguments.paths) if arguments.paths else []:
        keys.add(label_message(message.raw, "ham", reporter, keyring).message_key)
    with open_store(state.labels) as store:
        if not keys:
            count = forget_reporter(store, reporter)
        elif reporter:
            count = sum(withdraw(store, key, reporter) for key in keys)
        else:
            count = sum(forget_message(store, key) for key in keys)
        publish_overlay(store, state.overlay)
        scrub(store)
    if not count:
        raise FilterdError("the store has no such label. filterd labels lists what it has.")
    what = f"labels from {reporter}" if reporter else "messages"
    print(f"{what} forgotten: {count:,}. A model that learnt from them stays until you retrain.")
