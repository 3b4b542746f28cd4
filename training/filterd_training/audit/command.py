"""What `audit` does. It writes its page, and touches neither the mailbox nor the state."""

import json
from argparse import Namespace
from collections.abc import Iterator

from filterd.files import write_atomically
from filterd.mailboxes.stored import Stored
from filterd.server.settings import load_settings
from filterd_training import report
from filterd_training.audit.findings import CAVEAT, Findings, judge
from filterd_training.audit.old_filters import Readings, read_verdicts
from filterd_training.audit.page import render_page
from filterd_training.audit.split import split_in_time
from filterd_training.corpus import in_time_order
from filterd_training.lab.recipes import DEFAULT, load_recipe
from filterd_training.method import Method
from filterd_training.outputs import require_writable, show
from filterd_training.sources.collecting import shown_survey
from filterd_training.sources.named import sources_from


def run_audit(arguments: Namespace) -> None:
    settings = load_settings(vars(arguments))
    arguments.mailbox += arguments.named
    sources = sources_from(arguments, settings)
    require_writable(arguments.out, "--out", arguments)
    readings: dict[str, Readings] = {}

    def note_verdicts(stored: Stored) -> None:
        readings[stored.origin] = read_verdicts(stored.raw)

    is_quiet = arguments.json and not arguments.dry_run
    with shown_survey(sources, (lambda _line: None) if is_quiet else show) as found:
        if arguments.dry_run:
            return
        corpus, folders = in_time_order(found.corpus(note_verdicts)), list(found.describe())
    split = split_in_time(corpus)
    budget, verifier = settings.max_false_positive_rate, settings.trusted_authserv_id
    fitted = Method(load_recipe(DEFAULT, verifier), arguments.learner, budget).fit(split.older)
    findings = judge(split, fitted.model, readings, arguments.old_filter)
    # It holds people's subjects.
    write_atomically(arguments.out, render_page(findings, folders), mode=0o600)
    if arguments.json:
        print(json.dumps(_figures(findings) | {"page": str(arguments.out)}))
    else:
        show(*report.skipped(corpus), *_lines(findings), f"The page is {arguments.out}.")


def _lines(findings: Findings) -> Iterator[str]:
    older, newer = findings.split.older, findings.judged
    yield f"Learnt from {len(older.examples):,} older messages, and judged on {len(newer):,} newer:"
    for name, (junked, missed) in findings.rates.items():
        yield (
            f"  {name:13} false positives {junked.count:,} of {junked.total:,},"
            f" missed spam {missed.count:,} of {missed.total:,}"
        )
    if findings.unmarked:
        yield f"{findings.unmarked:,} more have no old verdict, and count for neither filter."
    yield from findings.conclusions()
    if findings.old_filter:
        yield CAVEAT


def _figures(findings: Findings) -> dict[str, object]:
    ham, spam = findings.comparison.ham, findings.comparison.spam
    old = findings.old_filter and {
        "name": findings.old_filter.name,
        "false_positives": ham.active,
        "false_negatives": spam.active,
    }
    return {
        "ham": ham.messages,
        "spam": spam.messages,
        "without_old_verdict": findings.unmarked,
        "filterd": {"false_positives": ham.candidate, "false_negatives": spam.candidate},
        "old_filter": old,
    }
