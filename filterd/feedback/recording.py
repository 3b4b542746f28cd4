"""Put a report in the store, and say what came of it."""

import time
from collections.abc import Sequence

from filterd.feedback.database import writing
from filterd.feedback.forgetting import withdraw, withdrawn_at
from filterd.feedback.keys import Keyring
from filterd.feedback.labels import Label, label_message, reporter_name
from filterd.feedback.report import Report
from filterd.feedback.store import LabelStore, is_later


def record_report(store: LabelStore, report: Report, keyring: Keyring) -> str:
    return record_labels(store, [report], keyring)[0]


def record_labels(store: LabelStore, reports: Sequence[Report], keyring: Keyring) -> list[str]:
    """In one transaction, since each of those waits for the disk."""
    labels, now = [_label(report, keyring) for report in reports], time.time()
    with writing(store.database):
        return [
            _record(store, label, min(report.at or now, now))
            for report, label in zip(reports, labels, strict=True)
        ]


def _label(report: Report, keyring: Keyring) -> Label:
    return label_message(report.raw, report.actual, reporter_name(report.reporter), keyring)


def _record(store: LabelStore, label: Label, at: float) -> str:
    if label.actual == "forget":
        had_said = withdraw(store, label.message_key, label.reporter, at)
        return "withdrawn" if had_said else "nothing to withdraw"
    if is_later(withdrawn_at(store, label.message_key, label.reporter), at):
        return "withdrawn since it was made"
    agreed, recorded = store.cast(label, at), f"recorded as {label.actual}"
    if agreed != label.actual:
        recorded += f", but by all reports it is {agreed}"
    if label.stamp and not store.is_counted(label.message_key):
        return f"{recorded}; not in the error counts, as mail of its age has expired"
    if label.stamp:
        return f"{recorded}; model {label.stamp.model_id} delivered it as {label.stamp.verdict}"
    return f"{recorded}; not in the error counts, as it has no stamp valid for this state directory"
