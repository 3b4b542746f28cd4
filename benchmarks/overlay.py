"""How well the overlay tells close copies from other mail, and what a look-up costs.

    python -m benchmarks.overlay FOLDER...

Each FOLDER holds ham/ or spam/ or both. Every message is taken as reported spam, in overlays of
the largest size, and is then looked up as an altered copy and under a shared footer or template.
"""

import random
import re
import sys
import time
from pathlib import Path

from msgspec.structs import replace

from filterd.feedback.fingerprints import Sample
from filterd.feedback.overlay import Entry, Overlay, encode_overlay
from filterd.feedback.publishing import MAX_OVERLAY_REPORTS
from filterd.mailboxes.paths import read_path
from filterd.mailboxes.stored import Stored
from filterd.message.html import Link
from filterd.message.reader import read_message
from filterd.model.verdict import Verdict

GREETINGS = ["Dear Alice Brown,", "Hello Bob!", "Good morning Mr Okafor,", "Hi there,"]
FOOTER = (
    "This message and its attachments are meant only for the person to whom they are addressed,"
    " and may hold private matter. If it has reached you by mistake, please tell the sender at"
    " once and delete every copy. We accept no blame for viruses, and opinions given here are the"
    " writer's own unless stated otherwise. Think of the trees before you print. To change how"
    " often we write, or to leave this list, visit your account page or reply with the word stop."
)
MASTHEAD = (
    "Trouble reading this? View it in your browser. You have a new message from a member of your"
    " group, which is shown below. Sign in to answer it, or to see who else has read it today."
)


def overlay_of(messages, actual="spam"):
    prints = [Sample(message).fingerprint for message in messages]
    return Overlay([Entry(str(at), actual, 2**40, one) for at, one in enumerate(prints)])


def personalised(message, chance, new_hosts):
    """Another greeting, recipient and numbers, and other tracking codes or hosts in the links."""

    def alter(text):
        if new_hosts:
            text = re.sub(r"(?<=://)[^/\s]+", f"n{chance.randrange(999)}.example", text)
        text = re.sub(r"\b[\w.]+@", f"user{chance.randrange(999)}@", text)
        return re.sub(r"(?<![\w.-])\d+\b(?![.-]\w)", lambda _: str(chance.randrange(9999)), text)

    return replace(
        message,
        subject=alter(message.subject),
        text=f"{chance.choice(GREETINGS)} {alter(message.text)}",
        links=[Link(alter(link.target), link.text) for link in message.links],
    )


def dressed(message, template):
    """Its first 25 words, in a template several times as long."""
    words = " ".join(message.text.split()[:25])
    return replace(message, text=template.format(words))


def share(overlay, messages):
    hits = sum(overlay.find(message) is not None for message in messages)
    return f"{hits:,} of {len(messages):,}"


def microseconds(overlay, messages):
    started = time.process_time()
    for message in messages:
        overlay.apply(message, Verdict(0.0, 0.0))
    return f"{(time.process_time() - started) / len(messages) * 1e6:.1f} µs"


def measure(ham, spam):
    chance = random.Random(0)
    spam = chance.sample(spam, min(len(spam), MAX_OVERLAY_REPORTS))
    good = chance.sample(ham, min(len(ham), MAX_OVERLAY_REPORTS))
    reported = overlay_of([personalised(message, chance, True) for message in spam])
    copies = [personalised(message, chance, True) for message in spam]
    yield "altered copies of reported spam that match", share(reported, copies)
    yield "good mail that matches reported spam", share(full := overlay_of(spam), ham)
    half = len(spam) // 2
    yield "other real spam that matches", share(overlay_of(spam[:half]), spam[half:])
    for name, template in [("footer", f"{{}} {FOOTER}"), ("template", f"{MASTHEAD} {{}} {FOOTER}")]:
        for also, change in [("", {}), (" and subject", {"subject": "A new message"})]:
            junk, others = (
                [replace(dressed(message, template), **change) for message in kind]
                for kind in (spam, ham)
            )
            alike = overlay_of(junk)
            yield f"good mail that matches spam with the same {name}{also}", share(alike, others)
        yield f"a look-up among entries with the same {name}", microseconds(alike, others)
    rescued = overlay_of([personalised(message, chance, False) for message in good], "ham")
    copies = [personalised(message, chance, False) for message in good]
    yield "altered copies of reported good mail that match", share(rescued, copies)
    riders = [replace(one, links=[*one.links, Link("https://x.example/", "")]) for one in copies]
    yield "the same with a link to another host", share(rescued, riders)
    yield "a look-up in an empty overlay", microseconds(Overlay(), ham)
    yield f"a look-up among {len(spam):,} entries", microseconds(full, ham)
    yield "  their file", f"{len(encode_overlay(full.entries)) / 1e6:.1f} MB"


def read_label(folders, label):
    paths = [folder / label for folder in folders if (folder / label).exists()]
    found = (one for path in paths for one in read_path(path))
    return [read_message(one.raw) for one in found if isinstance(one, Stored)]


if __name__ == "__main__":
    given = [Path(word) for word in sys.argv[1:]]
    for row in measure(read_label(given, "ham"), read_label(given, "spam")):
        print("| {} | {} |".format(*row))
