"""`filterd learn`: record what messages really were, here or through the store's owner."""

import hashlib
import os
from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import suppress
from io import BytesIO
from itertools import chain
from pathlib import Path

from filterd.batches import batches
from filterd.commands.inputs import note, read_inputs
from filterd.commands.label_flags import named_reporter
from filterd.errors import FilterdError
from filterd.feedback.client import LearnServer, UnreachedError
from filterd.feedback.labels import OPERATOR
from filterd.feedback.report import Report
from filterd.feedback.spool import Spooler, count_waiting, drain, spool_beside
from filterd.feedback.stamp import written_stamps
from filterd.mailboxes.files import only_live
from filterd.mailboxes.mbox import read_messages
from filterd.mailboxes.paths import only_mail
from filterd.mailboxes.stored import Skipped, Stored
from filterd.message.headers import without_mbox_line
from filterd.server.owner import store_owner
from filterd.server.settings import Settings, load_settings
from filterd.state import State, user_state
from filterd.text import printable

# After its own report, a command that Dovecot waits for sends older ones for this long.
_CATCH_UP_SECONDS = 0.1

Outcomes = Iterator[tuple[str, str]]


def run(arguments: Namespace) -> None:
    settings = load_settings(vars(arguments))
    server = store_owner(settings)
    if arguments.drain:
        _drain(server, settings)
        return
    reporter = named_reporter(arguments) or OPERATOR
    screen = None if arguments.actual == "forget" else only_live
    messages = _whole(read_inputs(arguments.paths, screen))
    reports = (
        (message.origin, Report(message.raw, arguments.actual, reporter))
        for message in (_whole(_unwrapped(messages)) if arguments.unwrap else messages)
    )
    outcomes = _send(reports, server, settings) if server else _record(reports, settings.state)
    lines = []
    try:
        for origin, outcome in outcomes:
            lines.append(printable(f"{origin}: {outcome}"))
    finally:
        # Only now: a reader that leaves early, such as head, must not cut the recording short.
        for line in lines:
            print(line)


def _whole(messages: Iterable[Stored]) -> Iterator[Stored]:
    """As in a folder, one bad file of `Junk/cur/*` must not cost the labels after it."""
    bad, has_any = [], False
    for message in messages:
        if isinstance(found := only_mail(message), Skipped) and not written_stamps(message.raw):
            bad.append(found)
        else:
            has_any = True
            yield message
    if not has_any:
        raise FilterdError(f"{bad[0].origin} is {bad[0].reason}. Pass a whole message.")
    for found in bad:
        note(f"skipped {found.origin}: {found.reason}")


def _unwrapped(messages: Iterable[Stored]) -> Iterator[Stored]:
    from filterd.feedback.unwrapping import unwrap

    bare, has_any = [], False
    for outer in messages:
        inner = unwrap(outer.raw)
        has_any |= bool(inner)
        bare += [] if inner else [outer.origin]
        for number, raw in enumerate(inner, 1):
            file = BytesIO(without_mbox_line(raw))
            yield from read_messages(file, f"{outer.origin}, attached message {number}")
    if not has_any:
        raise FilterdError(
            "no message is attached, other than to a bounce."
            " Have it forwarded as an attachment, or leave out --unwrap."
        )
    for origin in bare:
        note(f"skipped {origin}: it is a bounce, or no message is attached")


def _record(reports: Iterator[tuple[str, Report]], root: Path) -> Outcomes:
    from filterd.feedback.publishing import publish_overlay
    from filterd.feedback.recording import record_labels
    from filterd.feedback.store import open_store

    state, first = State(root), next(reports)
    is_new = state.is_new()
    if state.is_stray() and written_stamps(first[1].raw):
        raise FilterdError(
            f"a daemon stamped this message, but {root} is no daemon's state directory."
            " Pass that one with --state, or report with --server."
        )
    state.prepare()
    keyring = state.keyring()
    with open_store(state.labels) as store:
        try:
            for batch in batches(chain([first], reports), lambda named: len(named[1].raw)):
                outcomes = record_labels(store, [report for _, report in batch], keyring)
                yield from zip((origin for origin, _ in batch), outcomes, strict=True)
        finally:
            publish_overlay(store, state.overlay)
    if is_new:
        note(f"began a new label store in {root}. If a daemon has one, pass its --state.")


def _send(
    reports: Iterable[tuple[str, Report]], server: LearnServer, settings: Settings
) -> Outcomes:
    os.umask(0o027)  # The daemon reads the spool as a member of its group.
    spool, fault = _spool(server, settings), None
    spooler = Spooler(spool)
    for origin, report in reports:
        try:
            if not fault:
                yield origin, server.send(report)
                continue
        except UnreachedError as error:
            fault = error
        spooler.add(report)
        yield origin, "spooled" if report.actual == "forget" else f"spooled as {report.actual}"
    is_ours_to_send = spool != _shared_spool(server)
    if fault:
        until = " for your next report, or filterd learn --drain" if is_ours_to_send else ""
        note(f"{fault}. The report waits in {spool}{until}.")
    elif is_ours_to_send:
        with suppress(UnreachedError):
            drain(spool, server.send, note, _CATCH_UP_SECONDS)


def _drain(server: LearnServer | None, settings: Settings) -> None:
    if not server:
        raise FilterdError("--drain sends spooled reports to a daemon. Name it with --server.")
    spool = _spool(server, settings)
    sent = drain(spool, server.send, note, seconds=float("inf"))
    print(printable(f"sent {sent}; {count_waiting(spool)} left in {spool}"))


def _spool(server: LearnServer, settings: Settings) -> Path:
    name = hashlib.sha256(str(server).encode()).hexdigest()[:12]
    own = user_state().with_name("filterd-spool") / name
    return settings.learn_spool or _shared_spool(server) or own


def _shared_spool(server: LearnServer) -> Path | None:
    """The one that the daemon drains unasked."""
    if isinstance(server.place, str) and os.access(
        spool := spool_beside(Path(server.place)), os.W_OK
    ):
        return spool
    return None
