"""The benchmarks behind docs/feedback.md still run."""

from benchmarks import labels, overlay
from filterd.message.reader import read_message
from tests.support.mailboxes import samples


def test_the_overlay_tells_the_sample_mail_apart():
    ham, spam = (list(map(read_message, samples(label))) for label in ("ham", "spam"))
    rows = dict(overlay.measure(ham, spam))
    assert rows["altered copies of reported spam that match"] == f"{len(spam)} of {len(spam)}"
    assert rows["good mail that matches reported spam"] == f"0 of {len(ham)}"


def test_a_filled_store_is_scraped(tmp_path, capsys):
    labels.measure(tmp_path, 400, reports=1)
    assert "a scrape: median" in capsys.readouterr().out
