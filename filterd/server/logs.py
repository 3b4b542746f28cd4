"""The daemon's log: one line for each event, on standard error, with no body text."""

import json
import logging
import os
import time
from contextlib import suppress
from functools import lru_cache
from json.encoder import encode_basestring_ascii
from select import PIPE_BUF

from filterd.protocols.filtering import Delivery

_LONGEST_QUOTE = 200


class _Log(logging.Handler):
    is_json = False

    def emit(self, record: logging.LogRecord) -> None:
        _write(self.line(record.levelname, self.format(record), {}))

    def line(self, level: str, message: str, facts: dict[str, str | float]) -> bytes:
        when, pid = _timestamp(int(time.time())), os.getpid()
        if self.is_json:
            line = json.dumps(
                {"time": when, "pid": pid, "level": level, "message": message} | facts
            )
        else:
            words = _template(*facts) % tuple(facts.values())
            line = f"{when} filterd[{pid}] {level} {words or message}"
        return f"{line}\n".encode(errors="backslashreplace")


_LOG = _Log()


def start_logging(log_format: str = "text") -> None:
    _LOG.is_json = log_format == "json"
    logging.basicConfig(level=logging.INFO, format="%(message)s", handlers=[_LOG])


class DeliveryLog:
    """Messages that were scored together are logged together. One alone is logged at once."""

    def __init__(self) -> None:
        self._unwritten: list[Delivery] = []
        self._expected = 0

    def add(self, delivery: Delivery) -> None:
        self._unwritten.append(delivery)
        if len(self._unwritten) >= self._expected:
            self.flush()

    def flush(self, expected: int = 0) -> None:
        """The next lines wait until `expected` of them have come, or for the next flush."""
        deliveries, self._unwritten, self._expected = self._unwritten, [], expected
        if deliveries:
            _write(*map(_delivery_line, deliveries))


def _write(*lines: bytes) -> None:
    # Up to PIPE_BUF, one write keeps the workers' lines apart. A full disk must not stop mail.
    with suppress(OSError):
        for data in [joined] if len(joined := b"".join(lines)) <= PIPE_BUF else lines:
            os.write(2, data)


def _delivery_line(delivery: Delivery) -> bytes:
    """Not through a logger, whose record would cost more than the line."""
    envelope, filtered = delivery.envelope, delivery.filtered
    quote = str if _LOG.is_json else encode_basestring_ascii
    facts: dict[str, str | float] = {"outcome": delivery.outcome}
    if filtered and filtered.verdict:
        message_id = filtered.message_id.strip()[:_LONGEST_QUOTE].decode(errors="replace")
        facts |= {
            "verdict": filtered.verdict.label,
            "score": filtered.verdict.rounded_score,
            "model": filtered.model_id,
            "id": filtered.delivery_id,
            "message_id": quote(message_id),
        }
    elif filtered:
        facts |= {"verdict": "unscored", "reason": filtered.fields[0][1].rpartition("=")[2]}
    facts |= {
        "protocol": delivery.protocol,
        "client": envelope.client,
        "from": quote(envelope.sender[:_LONGEST_QUOTE]),
        "recipients": len(envelope.recipients),
        "size": delivery.size,
        "reply": quote(delivery.reply[:_LONGEST_QUOTE]),
    }
    return _LOG.line("INFO", "delivery", facts)


def quoted(text: str) -> str:
    """A JSON string, so that a sender's text can forge no key and no line."""
    return encode_basestring_ascii(text[:_LONGEST_QUOTE])


@lru_cache
def _template(*keys: str) -> str:
    return " ".join(f"{key}=%s" for key in keys)


@lru_cache(1)
def _timestamp(second: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S%z", time.localtime(second))
