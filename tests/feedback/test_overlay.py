import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from filterd import FilterdError
from filterd.feedback import publishing
from filterd.feedback.fingerprints import Sample, is_close_copy
from filterd.feedback.forgetting import DAY, forget_reporter
from filterd.feedback.keys import Keyring
from filterd.feedback.labels import OPERATOR, label_message
from filterd.feedback.overlay import load_overlay
from filterd.feedback.store import open_store
from filterd.message.reader import read_message
from filterd.model.verdict import Verdict
from filterd_models import STARTER_PATH
from tests.support.mail import fields, message
from tests.support.programs import check, run, running_daemon, wait_until

OFFER = (
    "{greeting} your parcel {number} is waiting at our depot, since nobody was at home when the"
    " driver called. Please choose a new day for it at {link} before the end of the week, or it"
    " will go back to the sender. This notice was sent to {to} by the delivery team."
)
FOOTER = " ".join(f"clause{first}{second} applies" for first in "abcdefghij" for second in "klmno")


def offer(greeting="Dear Ann,", number=1, link="https://depot.example/t/a1", extra="", more=""):
    text = OFFER.format(greeting=greeting, number=number, link=link, to=f"u{number}@example.org")
    return message(text + more, f"Parcel {number} is waiting", extra)


COPY = offer("Good morning Mr Okafor,", 77120, "https://depot.example/t/zz93?u=7")


@pytest.fixture
def reported(tmp_path):
    """reported(raw, actual, reporter) records that, and gives a function from mail to its label."""

    def report(raw, actual, reporter=OPERATOR, at=None):
        store.record(label_message(raw, actual, reporter, Keyring({})), at)
        publishing.publish_overlay(store, tmp_path / "overlay")
        return label_of

    def label_of(raw):
        entry = load_overlay(tmp_path / "overlay").find(read_message(raw))
        return entry and entry.actual

    with open_store(tmp_path / "labels") as store:
        report.store = store
        yield report


def test_it_takes_the_operator_or_two_reporters(reported):
    assert reported(offer(), "spam", "ann")(COPY) is None
    assert reported(offer("Hi Ann,", 2), "spam", "ann")(COPY) is None
    label_of = reported(offer("Hello Bob!", 3, "http://other.example/x"), "spam", "bob")
    assert label_of(COPY) == label_of(offer(link="https://third.example/")) == "spam"
    forget_reporter(reported.store, "bob")
    assert reported(message(), "ham", "cy")(COPY) is None
    assert reported(offer(), "spam")(COPY) == "spam"


@pytest.mark.parametrize(
    "template", ["{} " + FOOTER, FOOTER + " {}", FOOTER + " {} " + FOOTER.replace("clause", "x")]
)
def test_other_mail_with_the_same_footer_or_template_is_no_copy(reported, template):
    label_of = reported(message(template.format("Buy the cheapest pills in town now")), "spam")
    assert label_of(message(template.format("Buy the cheapest pills in Leeds now"))) == "spam"
    assert label_of(message(template.format("Shall we meet for lunch on Friday?"))) is None
    assert label_of(message(template.format("Thanks"), "Minutes")) is None


def test_a_forward_of_spam_is_no_copy(reported):
    forward = offer().replace(b"Subject: ", b"Subject: Fwd: ")
    assert reported(offer(), "spam")(forward) is None


def test_short_mail_must_be_the_same_and_from_the_same_sender(reported):
    label_of = reported(message("See http://a.example/1"), "spam")
    assert label_of(message("See http://b.example/2")) == "spam"
    assert label_of(message("See http://a.example/1").replace(b"desk@", b"boss@")) is None


def test_text_without_spaces_has_copies_too(reported):
    text = "您的包裹已到达仓库请在本周内选择新的送货日期否则将退回给寄件人感谢您对我们服务的支持"
    label_of = reported(message(f"王先生{text}12345"), "spam")
    assert label_of(message(f"李女士{text}99")) == "spam"
    assert label_of(message(text[::-1])) is None


@pytest.mark.parametrize(
    "rider",
    [
        offer(link="https://evil.example/t/a1"),
        offer(link="https://depot.example@evil.example/t/a1"),
        offer(link="https://depot.example.evil.example/t/a1"),
        offer(link="https://depot.example/go?to=https%3A%2F%2Fevil.example"),
        offer(more=" evil.example"),
        offer(more=" http://192.0.2.7/"),
        offer(more=" Also send us your card number and its code today."),
        offer(extra="Reply-To: x@evil.example\n"),
        offer().replace(b"desk@", b"other@"),
        offer(extra="Content-Type: text/html\n", more='<a href="//evil.example"></a>'),
        offer(extra="Content-Type: text/html\n", more="<img src=cid:1>"),
    ],
    ids=range(11),
)
def test_a_spammer_cannot_ride_on_reported_good_mail(reported, rider):
    label_of = reported(offer(), "ham")
    assert (label_of(COPY), label_of(rider)) == ("ham", None)


def test_on_a_host_that_anyone_can_use_good_mail_must_keep_its_whole_link(reported):
    label_of = reported(offer(link="https://bit.ly/a1"), "ham")
    assert label_of(offer("Hi,", link="https://bit.ly/a1")) == "ham"
    assert label_of(offer(link="https://bit.ly/b2")) is None


def test_good_mail_is_shielded_from_its_phish_until_it_is_itself_called_spam(reported):
    phish = offer(link="https://evil.example/")
    reported(offer(), "ham")
    label_of = reported(phish, "spam")
    assert (label_of(COPY), label_of(phish)) == ("ham", "spam")
    assert reported(offer(number=5), "spam")(COPY) == "spam"


def test_entries_expire_and_only_so_many_a_day_count(reported, monkeypatch):
    assert reported(offer(), "spam", at=time.time() - 7 * DAY - 1)(COPY) is None
    monkeypatch.setattr(publishing, "REPORTS_A_DAY", 3)
    mail, yesterday = [message(word) for word in "abcde"], (time.time() // DAY - 1) * DAY
    for second, raw in enumerate(mail):
        for reporter in ("ann", "bob"):
            label_of = reported(raw, "spam", reporter, yesterday + second)
    assert list(map(label_of, mail)) == [None, None, "spam", "spam", "spam"]
    monkeypatch.setattr(time, "time", lambda: yesterday + 8 * DAY)
    assert label_of(mail[-1]) is None


def test_gtube_stays_spam_and_a_damaged_file_is_named(reported, tmp_path):
    reported(offer(), "ham")
    overlay, read = load_overlay(tmp_path / "overlay"), read_message(COPY)
    scores = [overlay.apply(read, Verdict(score, 0.5))[0].score for score in (1000, 9, 2)]
    assert scores == [1000, 0, 2]
    (tmp_path / "overlay").write_bytes(b"\x81")
    with pytest.raises(FilterdError, match="damaged"):
        load_overlay(tmp_path / "overlay")


@given(st.binary() | st.text().map(message))
def test_any_message_is_a_copy_of_itself(raw):
    fingerprint = Sample(read_message(raw)).fingerprint
    assert is_close_copy(fingerprint, fingerprint, "ham")


def test_every_worker_and_check_follow_reports_and_their_undoing(tmp_path, sink):
    def statuses():
        sink.messages.clear()
        for _ in range(12):
            daemon.send(COPY)
        return {fields(raw)["X-Spam-Status"] for raw in sink.messages}

    socket = tmp_path / "learn"
    with running_daemon(tmp_path, sink.port, "--workers", 2, "--learn-listen", socket) as daemon:
        [before] = statuses()
        for name, raw in {"ann": offer(), "bob": offer("Hi Bob,", 2)}.items():
            run("filterd", "learn", "--spam", "--server", socket, "--reporter", name, stdin=raw)
        wait_until(lambda: all("reported=spam" in status for status in statuses()), 10)
        assert statuses().pop().startswith("Yes, score=6.0")
        assert check("--state", daemon.state, stdin=COPY)[0]["score"] == 6
        assert "reported as spam" in run("filterd", "explain", "--state", daemon.state, stdin=COPY)
        named = "--model", STARTER_PATH
        assert not check("--state", daemon.state, *named, stdin=COPY)[0]["spam"]
        run("filterd", "forget", "--reporter", "Bob", "--state", daemon.state)
        wait_until(lambda: statuses() == {before}, 10)
