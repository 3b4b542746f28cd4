"""The flags that overrule what a mailbox's folders are taken for."""

from argparse import Namespace, _ActionsContainer

from filterd.mailboxes.roles import Overrides

_MEANINGS = {"junk": "hold spam", "good": "hold good mail", "skip": "are left out"}


def add_folder_flags(parser: _ActionsContainer) -> None:
    for kind, meaning in _MEANINGS.items():
        meaning = f"folders of this name {meaning}; * is a wildcard, and USER:NAME picks a user"
        parser.add_argument(
            f"--{kind}-folder", action="append", default=[], metavar="NAME", help=meaning
        )


def overrides_from(arguments: Namespace) -> Overrides:
    return Overrides(*(tuple(getattr(arguments, f"{kind}_folder")) for kind in _MEANINGS))
