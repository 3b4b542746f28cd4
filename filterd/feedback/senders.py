"""Who may report as the operator, whose word alone changes verdicts."""

import pwd
from dataclasses import replace

from filterd.feedback.labels import OPERATOR, reporter_name
from filterd.feedback.report import Report


def as_sent_by(report: Report, user_id: int, *owner_ids: int) -> Report:
    """Only root and the owner may. Another Unix user who gives no name reports under their own."""
    if user_id in (0, *owner_ids) or reporter_name(report.reporter) != OPERATOR:
        return report
    try:
        return replace(report, reporter=pwd.getpwuid(user_id).pw_name)
    except KeyError:
        return replace(report, reporter=str(user_id))
