"""A report on its way to the store. On a socket and in a spool it is a JSON line, then the mail."""

from dataclasses import dataclass
from io import BufferedIOBase
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from filterd.errors import FilterdError

MAX_REPORT_BYTES = 128 * 1024 * 1024
MAX_REPORTER_CHARACTERS = 320
MAX_LINE_BYTES = 8192
GO_AHEAD = b"\n"

# forget takes back what this reporter said about the message.
Actual = Literal["ham", "spam", "forget"]


@dataclass(frozen=True, slots=True)
class Report:
    """`at` is when it was made, if it has had to wait."""

    raw: bytes
    actual: Actual
    reporter: str
    at: float | None = None


class Opening(msgspec.Struct):
    actual: Actual
    reporter: Annotated[str, Meta(max_length=MAX_REPORTER_CHARACTERS)]
    size: Annotated[int, Meta(ge=1, le=MAX_REPORT_BYTES)]
    at: Annotated[float, Meta(ge=0)] | None = None
    token: str = ""


class Answer(msgspec.Struct):
    """`refused`: sending it again is no use. `later`: it may be."""

    status: Literal["recorded", "refused", "later"]
    text: str


def encode_report(report: Report, token: str = "") -> bytes:
    if not 0 < len(report.raw) <= MAX_REPORT_BYTES:
        raise FilterdError(f"a reported message must have 1 to {MAX_REPORT_BYTES:,} bytes.")
    if len(report.reporter) > MAX_REPORTER_CHARACTERS:
        raise FilterdError(f"a reporter's name has at most {MAX_REPORTER_CHARACTERS} characters.")
    opening = Opening(report.actual, report.reporter, len(report.raw), report.at, token)
    return msgspec.json.encode(opening) + b"\n" + report.raw


def read_opening(stream: BufferedIOBase) -> Opening:
    try:
        return msgspec.json.decode(stream.readline(MAX_LINE_BYTES), type=Opening)
    except msgspec.DecodeError, UnicodeError:
        raise FilterdError("that is not a report. Send it with filterd learn --server.") from None


def read_rest(stream: BufferedIOBase, opening: Opening) -> Report:
    if len(raw := stream.read(opening.size)) < opening.size:
        raise FilterdError("the report was cut short.")
    return Report(raw, opening.actual, opening.reporter, opening.at)
