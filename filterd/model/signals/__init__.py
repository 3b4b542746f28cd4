"""General signs of spam that hold for anyone's mail. The starter model is made of these."""

from filterd.message.reader import Message

SIGNAL_NAMES: tuple[str, ...] = ()


def fired_signals(message: Message) -> set[str]:
    return set()
