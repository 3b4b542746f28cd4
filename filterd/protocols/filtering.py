"""What every protocol does with a message, and what it reports afterwards."""

import logging
import time
import traceback
from collections.abc import Awaitable, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from msgspec import Struct

from filterd.errors import FilterdError
from filterd.feedback.keys import Keyring
from filterd.feedback.overlay import NO_OVERLAY, Entry, Overlay
from filterd.feedback.stamp import content_digest, new_stamp, stamp_field
from filterd.message.headers import read_header
from filterd.message.lines import first_empty_line
from filterd.message.reader import Message, read_all
from filterd.message.stamping import SHADOW_NAMES, Field, stamp
from filterd.message.tagging import with_tag
from filterd.model.scoring import Model
from filterd.model.verdict import Verdict, unscored_fields, verdict_fields
from filterd.policy.rules import Rules, mildest_ruling

log = logging.getLogger(__name__)

_START_BYTES = 32 * 1024

# accepted, deferred and refused are the next server's 2xx, 4xx and 5xx. failed: it gave no answer.
# The rest are our own doing: refuse_above, max_message_bytes, max_memory_bytes and max_hops.
Outcome = Literal[
    "accepted", "deferred", "refused", "failed", "rejected", "oversize", "overloaded", "looping"
]


@dataclass(frozen=True, slots=True)
class Actions:
    """The settings of the same names, as they apply to a message's recipients."""

    refuse_above: float | None = None
    tag_subject: str | None = None
    shadow: bool = False
    rules: tuple[Rules, ...] = ()

    def __post_init__(self) -> None:
        if self.shadow and (self.refuse_above or self.tag_subject):
            raise FilterdError("shadow only watches. Leave out refuse_above and tag_subject.")
        if self.tag_subject and not (self.tag_subject.isprintable() and self.tag_subject.strip()):
            raise FilterdError("tag_subject must be one line of visible text, such as [SPAM].")


NO_ACTIONS = Actions()


class Job(Struct, frozen=True):
    raw: bytes
    actions: Actions


class Filtered(Struct, frozen=True):
    """What to do with a message. `verdict` is None if scoring failed."""

    fields: list[Field]
    seconds: float
    verdict: Verdict | None = None
    model_id: str = ""
    delivery_id: str = ""
    message_id: bytes = b""
    refuse: bool = False
    tag: str | None = None
    shadow: bool = False
    policy: str = ""

    def applied_to(self, raw: bytes) -> bytes:
        """The CRLF message as it goes on."""
        return stamp(with_tag(raw, self.tag) if self.tag else raw, self.fields, self.shadow)


class Envelope(Struct, frozen=True):
    client: str = ""
    sender: str = ""
    recipients: Sequence[str] = ()


class Delivery(Struct, frozen=True):
    protocol: str
    envelope: Envelope
    size: int
    outcome: Outcome
    reply: str
    filtered: Filtered | None = None
    relay_seconds: float = 0.0


class Service(Protocol):
    """What the daemon gives to an adapter."""

    def filter(self, raw: bytes, envelope: Envelope) -> Awaitable[Filtered]: ...
    def report(self, delivery: Delivery) -> None: ...
    def report_relay_fault(self, cause: str) -> None: ...


def filter_message(
    raw: bytes,
    model: Model,
    keyring: Keyring | None = None,
    actions: Actions = NO_ACTIONS,
    overlay: Overlay = NO_OVERLAY,
) -> Filtered:
    """Without a keyring it gets no stamp."""
    return filter_all([Job(raw, actions)], model, keyring, overlay)[0]


def filter_all(
    jobs: Sequence[Job],
    model: Model,
    keyring: Keyring | None,
    overlay: Overlay = NO_OVERLAY,
    only_the_start: bool = False,
) -> list[Filtered]:
    """Never raises: a fault of ours must not stop mail. It leaves all of them unscored."""
    started = time.perf_counter()

    def finish(job: Job, message: Message, ruled: tuple[Verdict, Entry | None]) -> Filtered:
        raw, actions, (judged, entry) = job.raw, job.actions, ruled
        verdict, policy = mildest_ruling(actions.rules, judged, message.headers)
        fields, delivery_id = verdict_fields(verdict, model.id), ""
        if entry:
            fields[0] = fields[0][0], f"{fields[0][1]} reported={entry.actual}"
        if policy:
            fields[0] = fields[0][0], f"{fields[0][1]} policy={policy}"
        if only_the_start:
            fields[0] = fields[0][0], f"{fields[0][1]} read=start"
            raw = _with_a_short_header(raw)
        tag = actions.tag_subject if actions.tag_subject and verdict.spam else None
        if keyring:
            # The stamp must fit the message as it is delivered.
            sent = message.headers, message.body
            if tag or only_the_start:
                sent = read_header(with_tag(raw, tag) if tag else raw)
            signed = new_stamp(model.id, verdict.label, content_digest(*sent))
            fields.append(stamp_field(signed, keyring))
            delivery_id = signed.delivery_id
        limit = actions.refuse_above
        return Filtered(
            _named(fields, actions),
            seconds_each,
            verdict,
            model.id,
            delivery_id,
            message.headers.get(b"message-id"),
            refuse=limit is not None and verdict.rounded_score >= limit,
            tag=tag,
            shadow=actions.shadow,
            policy=policy,
        )

    try:
        messages = read_all([_start(job.raw) if only_the_start else job.raw for job in jobs])
        rulings = list(map(overlay.apply, messages, model.judge_all(messages), strict=True))
        seconds_each = (time.perf_counter() - started) / len(jobs)
        return list(map(finish, jobs, messages, rulings, strict=True))
    except Exception as error:
        reason = "timeout" if isinstance(error, TimeoutError) else "error"
        # That several ran out of time together is no fault: each then gets its own.
        if reason == "error" or len(jobs) == 1:
            # Its text may quote the mail, so only its kind and place are logged.
            kind, place = type(error).__name__, traceback.extract_tb(error.__traceback__)[-1]
            log.error("scoring failed: %s at %s:%s", kind, place.filename, place.lineno)
        return [unscored(reason, job.actions, time.perf_counter() - started) for job in jobs]


def unscored(reason: str, actions: Actions, seconds: float = 0.0) -> Filtered:
    return Filtered(_named(unscored_fields(reason), actions), seconds, shadow=actions.shadow)


def _start(raw: bytes) -> bytes:
    raw = _with_a_short_header(raw)
    return raw[: first_empty_line(raw) + _START_BYTES]


def _with_a_short_header(raw: bytes) -> bytes:
    end = first_empty_line(raw)
    if end <= _START_BYTES:
        return raw
    return raw[:_START_BYTES].rstrip(b"\r\n") + b"\r\n" + memoryview(raw)[end:]


def _named(fields: list[Field], actions: Actions) -> list[Field]:
    return [(SHADOW_NAMES[name], value) for name, value in fields] if actions.shadow else fields
