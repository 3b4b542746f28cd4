"""`filterd pipe`: a message in, the stamped message out. Only a failed read or write stops it."""

import os
import sys
from argparse import Namespace
from pathlib import Path

from filterd.commands.inputs import note
from filterd.errors import FilterdError
from filterd.feedback.keys import Keyring
from filterd.feedback.overlay import NO_OVERLAY, Overlay, load_overlay
from filterd.model.file import load_model
from filterd.protocols.filtering import Actions, Filtered, filter_message, unscored
from filterd.protocols.stored import stamped_pieces
from filterd.server.policy import Policy
from filterd.server.settings import asks_for_shadow, load_settings
from filterd.state import State


def run(arguments: Namespace) -> None:
    try:
        # By number, so that a closed descriptor is an OSError like any other.
        with open(0, "rb", closefd=False) as source:
            raw = source.read()
        stamped = stamped_pieces(raw, _filter(raw, arguments))
        with open(1, "wb", closefd=False) as output:
            output.writelines(stamped)
    except OSError as error:
        note(f"could not pass the message on: {error.strerror}.")
        sys.exit(os.EX_TEMPFAIL)


def _filter(raw: bytes, arguments: Namespace) -> Filtered:
    actions = None
    try:
        settings = load_settings(vars(arguments))
        actions, state = Policy(settings).actions(arguments.recipient), State(settings.state)
        model = load_model(settings.model or state.model_in_force())
        overlay = _overlay(state.overlay_with(settings.model))
    except (FilterdError, OSError) as error:
        note(f"passed the message on unscored: {error}")
        # A slip must not end a trial in shadow mode by taking out the live filter's verdict.
        return unscored("setup", actions or Actions(shadow=asks_for_shadow(vars(arguments))))
    return filter_message(raw, model, _signing_keyring(settings.state), actions, overlay)


def _overlay(path: Path | None) -> Overlay:
    try:
        return load_overlay(path)
    except FilterdError as error:
        note(f"left the reports out: {error}")
        return NO_OVERLAY


def _signing_keyring(folder: Path) -> Keyring | None:
    state = State(folder)
    try:
        state.prepare()
        return state.signing_keyring()
    except (FilterdError, OSError) as error:
        note(f"left the stamp out: {error}")
        return None
