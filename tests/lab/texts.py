"""Made-up texts for the lab's tests."""

import random
from pathlib import Path

from filterd.mailboxes.stored import Stored
from filterd.message.reader import text_as_message
from filterd_training.corpus import read_example

SHARED = "the a you your to for now today please is are running runs mice call 12 300 sooooo good"
OWN = {
    False: "meeting meetings lunch mother agenda walked walking home tomorrow thanks notes garden",
    True: "winner winning prizes prize claim cash FREE urgent offers £1000 www.w.example <b>x</b>",
}


def make_rows(count, seed):
    """Texts whose classes overlap a little, so that scores spread out."""
    chance = random.Random(seed)
    rows = []
    for number in range(count):
        spam = number % 3 == 0
        words = SHARED.split() * 2 + OWN[spam].split() * 4 + OWN[not spam].split()
        words += [f"rare{chance.choice('abcdefgh')}{chance.choice('ijklmnop')}" for _ in range(9)]
        rows.append((spam, " ".join(chance.choices(words, k=chance.randint(6, 18)))))
    return rows


def examples(rows):
    return [read_example(Path(), Stored("", text_as_message(text)), spam) for spam, text in rows]
