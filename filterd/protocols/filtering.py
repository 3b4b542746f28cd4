"""What every protocol does with a message, and what it reports afterwards."""

import logging
import time
import traceback
from dataclasses import dataclass
from typing import Literal, Protocol

from filterd.feedback.keys import Keyring
from filterd.feedback.stamp import content_digest, new_stamp, stamp_field
from filterd.message.reader import read_message
from filterd.message.stamping import Field
from filterd.model.scoring import Model
from filterd.model.verdict import Verdict, unscored_fields, verdict_fields

log = logging.getLogger(__name__)

# accepted, deferred and refused are the next server's 2xx, 4xx and 5xx. failed: it gave no answer.
Outcome = Literal["accepted", "deferred", "refused", "failed", "oversize"]


@dataclass(frozen=True, slots=True)
class Filtered:
    """The fields to add. `verdict` is None if scoring failed."""

    fields: list[Field]
    seconds: float
    verdict: Verdict | None = None
    model_id: str = ""
    delivery_id: str = ""
    message_id: bytes = b""


@dataclass(frozen=True, slots=True)
class Envelope:
    client: str
    sender: str
    recipients: int


@dataclass(frozen=True, slots=True)
class Delivery:
    protocol: str
    envelope: Envelope
    size: int
    outcome: Outcome
    reply: str
    filtered: Filtered | None = None
    relay_seconds: float = 0.0


class Service(Protocol):
    """What the daemon gives to an adapter."""

    def filter(self, raw: bytes) -> Filtered: ...
    def report(self, delivery: Delivery) -> None: ...
    def report_relay_fault(self, cause: str) -> None: ...


def filter_message(raw: bytes, model: Model, keyring: Keyring) -> Filtered:
    """Never raises: a fault of ours must not stop mail."""
    started = time.perf_counter()
    try:
        message = read_message(raw)
        verdict = model.judge(message)
        stamp = new_stamp(model.id, verdict.label, content_digest(message.headers, message.body))
        fields = [*verdict_fields(verdict, model.id), stamp_field(stamp, keyring)]
    except Exception as error:
        # Its text may quote the mail, so only its kind and place are logged.
        place = traceback.extract_tb(error.__traceback__)[-1]
        log.error("scoring failed: %s at %s:%s", type(error).__name__, place.filename, place.lineno)
        return Filtered(unscored_fields("error"), time.perf_counter() - started)
    seconds, message_id = time.perf_counter() - started, message.headers.get(b"message-id")
    return Filtered(fields, seconds, verdict, model.id, stamp.delivery_id, message_id)
