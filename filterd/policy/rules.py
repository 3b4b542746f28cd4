"""From the model's verdict to the one that a recipient's threshold and lists give."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from filterd.message.authentication import authors, proven_domains, trusted_results
from filterd.message.headers import Headers
from filterd.model.verdict import GTUBE_SCORE, THRESHOLD, Verdict
from filterd.policy.names import Senders, domains_of, plain

# As in SpamAssassin.
LISTED_SCORE = 100.0
_MOST_AUTHORS = 20


class Ruling(NamedTuple):
    """`reason` is allow, block or threshold, or empty if the verdict is the model's own."""

    verdict: Verdict
    reason: str = ""


@dataclass(frozen=True, slots=True)
class Lists:
    allow: Senders
    block: Senders


@dataclass(frozen=True, eq=False, slots=True)
class Rules:
    """The first of `lists` that names the sender decides."""

    threshold: float = THRESHOLD
    lists: tuple[Lists, ...] = ()
    authserv_id: str | None = None

    def apply(self, verdict: Verdict, headers: Headers) -> Ruling:
        if listed := self.lists and self._listed(headers):
            score = LISTED_SCORE if listed == "block" else -LISTED_SCORE
            return Ruling(replace(verdict, score=score, probability=float(score > 0)), listed)
        if self.threshold == THRESHOLD:
            return Ruling(verdict)
        # The score moves, not `required`: Sieve rules and Exim compare it with 5.
        return Ruling(
            replace(verdict, score=verdict.score - self.threshold + THRESHOLD), "threshold"
        )

    def _listed(self, headers: Headers) -> str:
        senders = [plain(author) for author in sorted(authors(headers))[:_MOST_AUTHORS]]
        for lists in self.lists:
            for sender in senders:
                for name in (sender, *domains_of(sender)):
                    if name in lists.block:
                        return "block"
                    if name in lists.allow and self._is_proven(senders, headers):
                        return "allow"
        return ""

    def _is_proven(self, senders: list[str], headers: Headers) -> bool:
        """A subdomain does not vouch for the domain above it: it may be a customer's."""
        if len(senders) != 1 or len(headers.get_all(b"from")) != 1:
            return False
        results = trusted_results(headers, self.authserv_id)
        if any((one.method, one.outcome) == ("dmarc", "fail") for one in results):
            return False
        return not set(domains_of(senders[0])).isdisjoint(map(plain, proven_domains(results)))


def mildest_ruling(rules: Sequence[Rules], verdict: Verdict, headers: Headers) -> Ruling:
    """One message gets one verdict, and good mail comes first. GTUBE is always spam."""
    if not rules or verdict.score == GTUBE_SCORE:
        return Ruling(verdict)
    return min(
        [one.apply(verdict, headers) for one in rules], key=lambda found: found.verdict.score
    )
