"""Filter and relay a message that has been read to its end.

We say 250 to a message only by passing on the next server's.
"""

import time
from collections.abc import Callable

from filterd.message.lines import first_empty_line
from filterd.protocols.filtering import Delivery, Envelope, Filtered, Outcome
from filterd.protocols.session import Limits, Site
from filterd.protocols.smtp.conversation import Conversation
from filterd.protocols.smtp.data import DataReader, encode_data
from filterd.protocols.smtp.options import ProxyOptions
from filterd.protocols.smtp.replies import Reply

_OUTCOMES: dict[int, Outcome] = {2: "accepted", 4: "deferred", 5: "refused"}


async def deliver(
    data: DataReader,
    conversation: Conversation,
    options: ProxyOptions,
    site: Site,
    client: str,
    answer: Callable[[Reply], None],
) -> None:
    """`answer` gets one reply or, in LMTP, one for each recipient as soon as it is known."""
    envelope = Envelope(client, conversation.sender or "", conversation.recipients)
    count = len(envelope.recipients) if options.protocol == "lmtp" else 1
    message = data.take_message()
    obstacle = _obstacle(data, message, options, site.limits)
    filtered: Filtered | None = None
    outcome: Outcome = "failed"
    text = "the connection was closed before the next server answered"
    replies: list[Reply] = []
    started = time.perf_counter()
    try:
        if not obstacle:
            filtered = await site.service.filter(message, envelope)
            started = time.perf_counter()
            if filtered.refuse and options.may_refuse:
                obstacle = "rejected", b"550 5.7.1 Message refused as spam"
        if obstacle:
            await conversation.reset()
            same: Reply | None = Reply(int(obstacle[1][:3]), obstacle[1])
        elif filtered:
            blocks = encode_data(message, filtered.applied_to)
            same = await conversation.relay.send_message(blocks, count)
        for _ in range(count):
            replies.append(same or await conversation.relay.reply())
            if len(replies) < count:
                answer(replies[-1])
        if not obstacle:
            conversation.relay.is_settled = replies[-1].is_positive
    finally:
        conversation.end_transaction()
        if replies:
            best = min(replies, key=lambda reply: reply.code)
            outcome, text = obstacle[0] if obstacle else _OUTCOMES[best.code // 100], str(best)
        seconds = time.perf_counter() - started
        site.service.report(
            Delivery(options.protocol, envelope, data.size, outcome, text, filtered, seconds)
        )
    # After the report, so that whoever has the last reply also finds the message counted.
    answer(replies[-1])


def too_large(options: ProxyOptions, cause: str = "") -> bytes:
    status = "552 5.3.4" if options.may_refuse else "452 4.3.4"
    cause = cause or f"Message exceeds filterd's max_message_bytes ({options.max_message_bytes})"
    return f"{status} {cause}".encode()


def _obstacle(
    data: DataReader, message: bytes, options: ProxyOptions, limits: Limits
) -> tuple[Outcome, bytes] | None:
    if data.is_oversize:
        return "oversize", too_large(options)
    if data.is_dropped:
        return "overloaded", b"452 4.3.1 filterd's max_memory_bytes is reached, try again later"
    if cause := limits.header_refusal(message):
        return "oversize", too_large(options, cause)
    header = b"\n" + message[: first_empty_line(message)]
    if header.lower().count(b"\nreceived:") > options.max_hops:
        status = b"554 5.4.6" if options.may_refuse else b"451 4.4.6"
        return "looping", status + b" Mail loop: more Received fields than filterd's max_hops"
    return None
