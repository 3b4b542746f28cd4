"""The audit as one HTML page."""

import time
from collections.abc import Iterator
from typing import NamedTuple

from filterd.model.verdict import THRESHOLD
from filterd_training.audit import plots
from filterd_training.audit.findings import CAVEAT, Findings, Judged
from filterd_training.pages.rendering import render

MESSAGES_SHOWN = 100


class Listing(NamedTuple):
    title: str
    advice: str
    messages: list[Judged]


def render_page(findings: Findings, folders: list[str]) -> bytes:
    has_both = all(rate.total for rate in findings.rates["filterd"])
    return render(
        __package__,
        "audit.html",
        findings=findings,
        caveat=CAVEAT,
        folders=folders,
        rates=plots.plot_rates(findings),
        scores=plots.plot_scores(findings),
        trade_off=plots.plot_trade_off(findings) if has_both else None,
        listings=list(_listings(findings)),
        shown=MESSAGES_SHOWN,
        day=lambda seconds: time.strftime("%Y-%m-%d", time.gmtime(seconds)) if seconds else "",
    )


def _listings(findings: Findings) -> Iterator[Listing]:
    # Where filterd is surest, the folder is likeliest to be what is wrong.
    judged = sorted(findings.judged, key=lambda one: -abs(one.score - THRESHOLD))
    ham = [one for one in judged if not one.example.spam]
    spam = [one for one in judged if one.example.spam]
    yield Listing(
        "Good mail that filterd would have junked",
        "Some of it may be spam that nobody moved.",
        [one for one in ham if one.is_wrong],
    )
    yield Listing(
        "Spam that filterd would have missed",
        "Some of it may be good mail that nobody found in Junk.",
        [one for one in spam if one.is_wrong],
    )
    if old := findings.old_filter:
        junked, missed = ([one for one in part if one.old_is_wrong] for part in (ham, spam))
        yield Listing(f"Good mail that {old.name} junked", "People took it out of Junk.", junked)
        yield Listing(f"Spam that {old.name} missed", "People moved it to Junk.", missed)
