"""Addresses and domains in one spelling, and lists of them."""

import re
from collections.abc import Iterable
from unicodedata import normalize

_LONGEST_DOMAIN = 255
_DOMAIN = re.compile(r"[a-z0-9_-]+(?:\.[a-z0-9_-]+)*")
_FILE_ENDINGS = ".conf", ".csv", ".list", ".toml", ".txt"
_MAILBOX = re.compile(r"[^\s@*?<>,]+")


def plain(name: str) -> str:
    """An address or a domain in lower case, with the domain in ASCII."""
    mailbox, at, domain = name.lower().rpartition("@")
    domain = domain.rstrip(".")[-_LONGEST_DOMAIN:]
    if not domain.isascii():
        domain = ".".join(map(_in_ascii, normalize("NFKC", domain).replace("。", ".").split(".")))
    return mailbox + at + domain


def _in_ascii(label: str) -> str:
    """Python's own codec is of 2003, and turns straße into another domain."""
    return label if label.isascii() else f"xn--{label.encode('punycode').decode()}"


def domains_of(name: str) -> list[str]:
    """The domain of a plain name, then each one above it."""
    labels = name.rpartition("@")[2].split(".")
    return [".".join(labels[start:]) for start in range(len(labels))]


def parse_name(entry: str) -> str:
    """SpamAssassin's `*@example.org` and `*.example.org` are taken for the domain."""
    name = plain(re.sub(r"^(?:\*?@)?(?:\*?\.)?", "", entry.strip()))
    mailbox, at, domain = name.rpartition("@")
    if not _DOMAIN.fullmatch(domain) or (at and not _MAILBOX.fullmatch(mailbox)):
        raise ValueError(f"{entry!r} is no address (ann@example.org) or domain (example.org)")
    if not at and domain.endswith(_FILE_ENDINGS):
        raise ValueError(f"{entry!r} names a file. List the addresses and domains themselves")
    return name


class Senders:
    """An allow or block list."""

    def __init__(self, entries: Iterable[str] = ()) -> None:
        self._names = frozenset(map(parse_name, entries))

    @classmethod
    def parse(cls, value: object) -> Senders:
        """From a list, or from text with commas or spaces between."""
        if not isinstance(value, list | str):
            raise ValueError("expected a list of addresses and domains")
        text = " ".join(map(str, value)) if isinstance(value, list) else value
        return cls(re.findall(r"[^\s,;]+", text))

    def __contains__(self, name: str) -> bool:
        return name in self._names

    def __bool__(self) -> bool:
        return bool(self._names)

    def __str__(self) -> str:
        return ",".join(sorted(self._names)) or "none"
