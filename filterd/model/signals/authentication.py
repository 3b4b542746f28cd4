"""Failures that a verifier in front of filterd wrote down.

Each field is judged alone, so a forged pass cannot cancel a true failure. Forwarding breaks
several checks at once, which is why they are not counted one by one.
"""

from filterd.model.signals.clues import Clues, Rules

_CHECK_FAILED = {b"spf=fail", b"spf=softfail", b"spf=permerror", b"dkim=fail", b"dkim=permerror"}
_DOMAIN_FAILED = {b"dmarc=fail", b"dmarc=permerror", b"compauth=fail"}
_NO_SPF = {b"spf=fail", b"spf=softfail", b"spf=permerror", b"spf=temperror", b"spf=none"}


def dmarc_failed(clues: Clues) -> bool:
    """The domain in From did not vouch for the message."""
    return not all(map(_DOMAIN_FAILED.isdisjoint, clues.results))


def unauthenticated(clues: Clues) -> bool:
    """The message failed SPF and bears no signature, so nothing ties it to any domain."""
    return any(results & _NO_SPF and b"dkim=none" in results for results in clues.results)


def spf_or_dkim_failed(clues: Clues) -> bool:
    """One check failed, as also happens to forwarded mail."""
    return not all(map(_CHECK_FAILED.isdisjoint, clues.results)) or any(
        field[:9].lower().startswith((b"fail", b"softfail", b"permerror"))
        for field in clues.message.headers.get_all(b"received-spf")
    )


STRONG: Rules = dmarc_failed, unauthenticated
WEAK: Rules = (spf_or_dkim_failed,)
