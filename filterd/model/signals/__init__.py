"""General signs of spam that hold for anyone's mail. The starter model is made of these.

A signal is a function of `Clues`, and its docstring is the reason for it. Model files hold the
function's name. No signal may read what delivery adds, the clock, or a claim of good standing.
"""

from filterd.message.reader import Message
from filterd.model.signals import authentication, content, header, links, sender, wording
from filterd.model.signals.clues import read_clues

_MODULES = authentication, sender, header, links, content, wording
_RULES = [rule for module in _MODULES for rule in (*module.STRONG, *module.WEAK)]

SIGNAL_NAMES: tuple[str, ...] = tuple(rule.__name__ for rule in _RULES)
# Everyday good mail shows these too, more often than the public corpora let on.
WEAK_SIGNALS = frozenset(rule.__name__ for module in _MODULES for rule in module.WEAK)


def fired_signals(message: Message) -> set[str]:
    clues = read_clues(message)
    return {rule.__name__ for rule in _RULES if rule(clues)}
