"""The command line of `audit`."""

from argparse import ArgumentParser
from pathlib import Path

from filterd.commands.flags import add_settings
from filterd_training.learners import LEARNERS
from filterd_training.sources.flags import SOURCE_SETTINGS, add_mailbox_flags


def add_audit_flags(audit: ArgumentParser) -> None:
    audit.add_argument("named", nargs="*", metavar="PATH_OR_URL", help="the same as --mailbox")
    add_mailbox_flags(audit)
    audit.add_argument(
        "--out",
        "--html",
        type=Path,
        default=Path("filterd-audit.html"),
        metavar="FILE",
        help="the page (default: %(default)s)",
    )
    audit.add_argument("--json", action="store_true", help="print the figures as JSON")
    audit.add_argument(
        "--old-filter",
        type=str.lower,
        choices=["spamassassin", "rspamd", "bogofilter", "microsoft"],
        help="whose headers to read (default: those that flagged the most)",
    )
    audit.add_argument("--learner", choices=LEARNERS, default="svm", help="(default: svm)")
    add_settings(audit, "max_false_positive_rate", "trusted_authserv_id", *SOURCE_SETTINGS)
