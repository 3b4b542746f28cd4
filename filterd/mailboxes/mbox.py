"""Split an mbox file into messages, a line at a time."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise

from filterd.message.headers import starts_with_field

# A bare "From " is not enough: some writers leave it unquoted in the body.
_SEPARATOR = re.compile(rb"From (?:.{0,400}\d:\d\d|-?\s*$)")
_QUOTED_FROM = re.compile(rb">+From ")


def split_mbox(lines: Iterable[bytes]) -> Iterator[bytes]:
    """`lines` are those after the file's first `From ` line."""
    message: list[bytes] = []
    for line, following in pairwise(chain(lines, [b""])):
        if _SEPARATOR.match(line) and starts_with_field(following):
            yield _joined(message)
            message = []
        else:
            message.append(line[1:] if _QUOTED_FROM.match(line) else line)
    yield _joined(message)


def _joined(lines: list[bytes]) -> bytes:
    ends_with_gap = lines[-1:] in ([b"\n"], [b"\r\n"], [b"\r"])
    return b"".join(lines[:-1] if ends_with_gap else lines)
