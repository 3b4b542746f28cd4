import json

import lxml.html
import pytest

from filterd_training.audit.old_filters import find_old_filter, read_verdicts
from filterd_training.audit.split import split_in_time
from filterd_training.corpus import gather, in_time_order
from tests.support.docs import doc_block, run_shell
from tests.support.mail import HAM
from tests.support.mailboxes import invented, write_maildir
from tests.support.training import train, training_refusal

MARKUP = '<script>alert(1)</script><img src="x"> {{ 7*7 }} &amp;'
YES, NO = b"X-Spam-Status: Yes, score=9\r\n", b"X-Spam-Status: No, tests=BAYES_00\r\n"


@pytest.mark.parametrize(
    ("name", "spam", "ham"),
    [
        ("SpamAssassin", "X-Spam-Status: Yes, score=7.1", "X-Spam-Status: No,\n\ttests=BAYES_00"),
        ("SpamAssassin", "X-Spam-Flag: YES", "X-Other: 1"),
        ("SpamAssassin", "X-Spam-Flag: YES\nX-Spam-Status: No", "X-Other: 1"),
        ("rspamd", "X-Spam: Yes", "X-Other: 1"),
        ("rspamd", "X-Spamd-Result: default: False [7 / 15]\nX-Spam: Yes", "X-Spamd-Bar: --"),
        ("rspamd", "X-Spamd-Result: default: True [17 / 15]", "X-Spamd-Result: default: False"),
        ("rspamd", "X-Rspamd-Action: add header", "X-Rspamd-Action: no action"),
        ("bogofilter", "X-Bogosity: Spam, tests=bogofilter", "X-Bogosity: Unsure, spamicity=0.5"),
        ("Microsoft", "X-MS-Exchange-Organization-SCL: 5", "X-MS-Exchange-Organization-SCL: -1"),
        (
            "Microsoft",
            "X-Forefront-Antispam-Report:\n LANG:en;SCL:9;",
            "X-Forefront-Antispam-Report: SCL:1",
        ),
    ],
)
def test_each_old_filter_is_understood(name, spam, ham):
    senders = "X-Bogosity: Ham" if name != "bogofilter" else "X-Spam-Status: No"
    mail = [read_verdicts(f"{top}\n{senders}\n".encode() + HAM) for top in (spam, ham, ham)]
    old = find_old_filter(mail)
    assert (old.name, [old.verdict(one) for one in mail]) == (name, [True, False, False])


def test_filterds_own_fields_are_no_old_filters():
    assert read_verdicts(YES + b"X-Spam: Yes\r\nX-Spam-Filterd: v=1\r\n" + HAM) == {}


def test_a_stray_verdict_from_elsewhere_is_no_old_filter():
    assert find_old_filter([read_verdicts(YES + HAM), *[read_verdicts(HAM)] * 99]) is None


def test_all_that_is_learnt_is_older_than_all_that_is_judged(tmp_path):
    write_maildir(tmp_path / "ham", invented("work", 200))
    write_maildir(tmp_path / "spam", invented("pills", 40), start=1_700_000_000 + 600 * 160)
    split = split_in_time(in_time_order(gather([], [], [tmp_path])))
    older, newer = ([e.received for e in part.examples] for part in (split.older, split.newer))
    assert max(older) < min(newer)
    assert [split.newer.count("ham"), split.newer.count("spam")] == [12, 12]


@pytest.fixture
def home(tmp_path):
    ham = [NO + raw for raw in invented("work", 100)]
    spam = [YES + raw for raw in invented("pills", 100)]
    ham[-2:] = [raw.replace(NO, YES + f"Subject: {MARKUP}\r\n".encode()) for raw in ham[-2:]]
    spam[-9:] = [raw.replace(YES, NO) for raw in spam[-9:]]
    spam[-10] = spam[-10].removeprefix(YES)
    write_maildir(tmp_path / "Maildir", ham)
    write_maildir(tmp_path / "Maildir/.Junk", spam)
    return tmp_path


def test_the_page_stands_alone_and_shows_markup_as_text(home):
    output = run_shell(doc_block("audit"), home, HOME=home, FILTERD_STATE=home / "state")
    assert "would have missed 0, and SpamAssassin missed 9: filterd does better" in output
    assert "would have junked 0, and SpamAssassin junked 2: a difference that could be" in output
    page = lxml.html.parse(home / "audit.html").getroot()
    assert MARKUP in page.text_content()
    assert "favour the old filter" in page.text_content()
    assert not page.xpath("//script | //link | //*[@href]")
    assert [source[:15] for source in page.xpath("//@src")] == ["data:image/svg+"] * 3
    assert (home / "audit.html").stat().st_mode & 0o077 == 0
    assert not (home / "state").exists()


def test_the_figures_are_the_true_counts(home):
    words = "audit", home / "Maildir", "--json", "--out", home / "page.html"
    assert json.loads(train(*words)) == {
        "ham": 30,
        "spam": 29,
        "without_old_verdict": 1,
        "filterd": {"false_positives": 0, "false_negatives": 0},
        "old_filter": {"name": "SpamAssassin", "false_positives": 2, "false_negatives": 9},
        "page": str(home / "page.html"),
    }
    alone = json.loads(train(*words, "--old-filter", "bogofilter"))
    assert (alone["spam"], alone["old_filter"]) == (30, None)
    assert "stands alone" in (home / "page.html").read_text()


def test_too_little_mail_gets_one_line(tmp_path):
    write_maildir(tmp_path, invented("work", 9))
    write_maildir(tmp_path / ".Junk", invented("pills", 2))
    assert "found 2 spam" in training_refusal("audit", tmp_path, "--out", tmp_path / "page.html")


def test_newer_mail_that_lies_in_both_folders_gets_one_line(tmp_path):
    both = invented("loans", 10)
    write_maildir(tmp_path, invented("work", 20) + both)
    write_maildir(tmp_path / ".Junk", invented("pills", 20) + both)
    error = training_refusal("audit", tmp_path, "--out", tmp_path / "page.html")
    assert "all the newer mail is labelled both ham and spam" in error
