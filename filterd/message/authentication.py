"""Who a message is from, and what a verifier wrote of that in Authentication-Results (RFC 8601)."""

import re
from dataclasses import dataclass

from filterd.message.headers import Headers

_MOST_FIELDS = 20
# Verifiers copy the sender's own text into comments and quoted strings.
_TOKEN = re.compile(rb'\\.|"(?:[^"\\]|\\.)*"?|[();]|[^\\"();]+', re.DOTALL)
_PAIR = re.compile(rb'(?<![\w.-])([\w.-]++)(?:/\d++)?\s*+=\s*+((?:"(?:[^"\\]|\\.)*"?|[^\s"])*)')
_NO_RESULT = re.compile(rb";\s*+none\s*+$")
_QUOTED = re.compile(rb'"(?:[^"\\]|\\.)*"?', re.DOTALL)
_QUOTED_MAILBOX = re.compile(rb'"([\w.+-]++)"@')
_WORD = re.compile(rb"[^\s<>,:]++")
_BRACKETED = re.compile(rb"<([^\s<>]++)>\s*+\Z")


@dataclass(frozen=True, slots=True)
class Result:
    """`dkim=pass header.d=example.org` has the method `dkim` and the outcome `pass`."""

    method: str
    outcome: str
    properties: dict[str, str]


def trusted_results(headers: Headers, authserv_id: str | None) -> list[Result]:
    """For each method, the topmost field counts: one below it may have come with the message.

    So may any field below the DKIM result, since DKIM is checked first.
    """
    results: list[Result] = []
    if not authserv_id:
        return results
    for field in headers.get_all(b"authentication-results")[:_MOST_FIELDS]:
        name, *clauses = _clauses(_NO_RESULT.sub(b"; dkim=none", field.lower()))
        if name.replace(b'"', b"").split()[:1] == [authserv_id.lower().encode()]:
            settled = {result.method for result in results}
            results += [r for r in map(_result, clauses) if r and r.method not in settled]
            if any(result.method == "dkim" for result in results):
                break
    return results


def authors(headers: Headers) -> set[str]:
    """The addresses in From. One in a quoted name or a comment is only there to be seen."""
    found = set()
    for field in headers.get_all(b"from")[:_MOST_FIELDS]:
        text = _QUOTED.sub(_unquoted, b" ".join(_clauses(field)))
        # A quote or a comment that is left open must not swallow the address.
        words = _WORD.findall(text) if b"@" in text else _BRACKETED.findall(field)[-1:]
        found |= {word.decode(errors="replace").lower() for word in words if b"@" in word}
    return found


def _unquoted(quoted: re.Match[bytes]) -> bytes:
    """`"ann"@example.org` is ann@example.org."""
    mailbox = _QUOTED_MAILBOX.match(quoted.string, quoted.start())
    return mailbox[1] if mailbox else b'"'


def proven_domains(results: list[Result]) -> set[str]:
    """Those that signed the message, or for which it passed DMARC."""
    names = {"dkim": ("header.d", "header.i"), "dmarc": ("header.from",)}
    domains = set()
    for result in results:
        if result.outcome == "pass":
            values = [result.properties.get(name) for name in names.get(result.method, ())]
            domains.add(next(filter(None, values), "").rpartition("@")[2])
    return domains - {""}


def _clauses(field: bytes) -> list[bytes]:
    """Split at semicolons, and drop the comments."""
    clauses, depth = [b""], 0
    for token in _TOKEN.findall(field):
        if token == b"(":
            depth += 1
        elif token == b")":
            depth = max(depth - 1, 0)
        elif token == b";" and not depth:
            clauses.append(b"")
        elif not depth:
            clauses[-1] += token
    return clauses


def _result(clause: bytes) -> Result | None:
    pairs = [
        (name.decode(), value.decode(errors="replace").strip('"'))
        for name, value in _PAIR.findall(clause)
    ]
    return Result(*pairs[0], dict(reversed(pairs[1:]))) if pairs else None
