"""The daemon's log: one line for each event, on standard error, with no body text."""

import json
import logging
import os
import time
from contextlib import suppress
from functools import lru_cache

from filterd.protocols.filtering import Delivery

_LONGEST_QUOTE = 200
_FROM_OUTSIDE = frozenset({"message_id", "from", "reply"})


class _Log(logging.Handler):
    is_json = False

    def emit(self, record: logging.LogRecord) -> None:
        self.write(record.levelname, self.format(record), {})

    def write(self, level: str, message: str, facts: dict[str, str | float]) -> None:
        when, pid = _timestamp(int(time.time())), os.getpid()
        if self.is_json:
            line = json.dumps(
                {"time": when, "pid": pid, "level": level, "message": message} | facts
            )
        else:
            words = [
                f"{key}={quoted(str(value)) if key in _FROM_OUTSIDE else value}"
                for key, value in facts.items()
            ]
            line = f"{when} filterd[{pid}] {level} {' '.join(words) or message}"
        # One write keeps the workers' lines apart. A full disk must not stop mail.
        with suppress(OSError):
            os.write(2, f"{line}\n".encode(errors="backslashreplace"))


_LOG = _Log()


def start_logging(log_format: str = "text") -> None:
    _LOG.is_json = log_format == "json"
    logging.basicConfig(level=logging.INFO, format="%(message)s", handlers=[_LOG])


def log_delivery(delivery: Delivery) -> None:
    """Not through a logger, whose record would cost more than the line."""
    envelope, filtered = delivery.envelope, delivery.filtered
    facts: dict[str, str | float] = {"outcome": delivery.outcome}
    if filtered and filtered.verdict:
        facts |= {
            "verdict": filtered.verdict.label,
            "score": filtered.verdict.rounded_score,
            "model": filtered.model_id,
            "id": filtered.delivery_id,
            "message_id": filtered.message_id.strip()[:_LONGEST_QUOTE].decode(errors="replace"),
        }
    elif filtered:
        facts |= {"verdict": "unscored", "reason": filtered.fields[0][1].rpartition("=")[2]}
    facts |= {
        "protocol": delivery.protocol,
        "client": envelope.client,
        "from": envelope.sender[:_LONGEST_QUOTE],
        "recipients": len(envelope.recipients),
        "size": delivery.size,
        "reply": delivery.reply[:_LONGEST_QUOTE],
    }
    _LOG.write("INFO", "delivery", facts)


def quoted(text: str) -> str:
    """A JSON string, so that a sender's text can forge no key and no line."""
    return json.dumps(text[:_LONGEST_QUOTE])


@lru_cache(1)
def _timestamp(second: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S%z", time.localtime(second))
