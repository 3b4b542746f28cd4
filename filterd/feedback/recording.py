"""Put a report in the store, and say what came of it."""

import time

from filterd.feedback.forgetting import withdraw
from filterd.feedback.keys import Keyring
from filterd.feedback.labels import label_message, reporter_name
from filterd.feedback.report import Report
from filterd.feedback.store import LabelStore


def record_report(store: LabelStore, report: Report, keyring: Keyring) -> str:
    label = label_message(report.raw, report.actual, reporter_name(report.reporter), keyring)
    if report.actual == "forget":
        had_said = withdraw(store, label.message_key, label.reporter)
        return "withdrawn" if had_said else "nothing to withdraw"
    now = time.time()
    agreed = store.record(label, min(report.at or now, now))
    recorded = f"recorded as {label.actual}"
    if agreed != label.actual:
        recorded += f", but by all reports it is {agreed}"
    if label.stamp:
        return f"{recorded}; model {label.stamp.model_id} delivered it as {label.stamp.verdict}"
    return f"{recorded}; not in the error counts, as it has no stamp valid for this state directory"
