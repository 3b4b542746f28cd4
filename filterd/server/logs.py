"""The daemon's log: one line for each event, on standard error, with no body text."""

import json
import logging

from filterd.protocols.filtering import Delivery

_LONGEST_QUOTE = 200


def start_logging() -> None:
    logging.basicConfig(
        level=logging.INFO,
        format="%(asctime)s filterd[%(process)d] %(levelname)s %(message)s",
        datefmt="%Y-%m-%dT%H:%M:%S%z",
    )


def describe(delivery: Delivery) -> str:
    envelope, filtered = delivery.envelope, delivery.filtered
    words = [f"outcome={delivery.outcome}"]
    if filtered and filtered.verdict:
        verdict, message_id = filtered.verdict, filtered.message_id.decode(errors="replace")
        words.append(
            f"verdict={verdict.label} score={verdict.rounded_score:.1f} model={filtered.model_id}"
            f" id={filtered.delivery_id} message_id={quoted(message_id.strip())}"
        )
    elif filtered:
        words.append("verdict=unscored")
    words.append(
        f"client={envelope.client} from={quoted(envelope.sender)}"
        f" recipients={envelope.recipients} size={delivery.size} reply={quoted(delivery.reply)}"
    )
    return " ".join(words)


def quoted(text: str) -> str:
    """A JSON string, so that a sender's text can forge no key and no line."""
    return json.dumps(text[:_LONGEST_QUOTE])
