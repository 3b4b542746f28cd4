"""The default model on real mail. benchmarks/accuracy measures the same on every corpus."""

import random
from pathlib import Path

import numpy as np
import pytest

from benchmarks.accuracy.disguises import DISGUISES, good_words
from filterd import load_model
from filterd.mailboxes.stored import Stored
from filterd.message.reader import read_message, text_as_message
from filterd_training.corpus import Corpus, read_example
from filterd_training.fitting import MOST_PULL, fit

BOUNCE = b"""From: MAILER-DAEMON@mx.example.org (Mail Delivery System)
To: office@example.org
Subject: Undelivered Mail Returned to Sender
Auto-Submitted: auto-replied
MIME-Version: 1.0
Content-Type: multipart/report; report-type=delivery-status; boundary="=report"

--=report

Your message could not be delivered to one or more recipients. It is attached below.
<gone@example.net>: host mx.example.net said: 550 5.1.1 User unknown
--=report
Content-Type: message/delivery-status

Final-Recipient: rfc822; gone@example.net
Action: failed
--=report
Content-Type: message/rfc822

%s
--=report--
"""


@pytest.fixture(scope="module")
def model(spamassassin_model):
    return load_model(spamassassin_model)


def every(step, folder):
    return [path.read_bytes() for path in sorted(folder.iterdir())[::step]]


@pytest.mark.parametrize("name", DISGUISES)
def test_a_disguise_buys_a_spammer_little(spamassassin, model, name):
    texts = [read_message(raw).text for raw in every(20, spamassassin / "train/ham")]
    caught = [raw for raw in every(3, spamassassin / "test/spam") if model.score(raw).spam]
    chance = random.Random(0)
    still = [model.score(DISGUISES[name](raw, good_words(texts, chance))).spam for raw in caught]
    assert len(caught) > 140
    assert np.mean(still) >= (0.75 if "visible" in name else 0.9)


def test_bounces_of_the_users_own_mail_are_not_spam(spamassassin, model):
    own = [raw for raw in every(10, spamassassin / "test/ham") if not model.score(raw).spam]
    for judge in (model, load_model()):
        assert not [raw for raw in own if judge.score(BOUNCE % raw).spam]


def test_no_one_feature_decides(model):
    recipe, table = model.description.recipe, model.table
    for block, floor in enumerate(model.description.floors):
        rows = table[recipe.starts[block] : recipe.starts[block + 1]]
        assert np.abs(rows.real / np.sqrt(rows.imag + floor)).max() <= MOST_PULL * 1.001


def test_a_script_without_spaces_is_learnt():
    common = "我们 今天 已经 可以 这个 时间 公司 你们 需要 现在".split()
    topics = (
        "会议 报告 项目 进度 讨论 周末 同事".split(),
        "发票 优惠 免费 中奖 贷款 代开 赚钱".split(),
    )
    chance = random.Random(0)

    def written(spam):
        return text_as_message("".join(chance.choices(common * 2 + topics[spam], k=30)))

    labels = [False, True] * 60
    examples = [read_example(Path(), Stored("", written(spam)), spam) for spam in labels]
    fitted = fit(Corpus(examples), "svm")
    words = fitted.description.recipe.starts[1]
    # Whole sentences as words would give a row for each message.
    assert np.count_nonzero(fitted.table[:words]) < 60
    model = fitted.model
    assert np.mean([model.score(written(spam)).spam == spam for spam in labels]) > 0.9


@pytest.mark.parametrize(("ham_count", "spam_count"), [(2, 2), (2, 6), (3, 3), (3, 100), (5, 100)])
def test_a_handful_of_ham_does_not_junk_other_ham(spamassassin, ham_count, spam_count):
    ham, spam = every(8, spamassassin / "train/ham"), every(12, spamassassin / "train/spam")
    others, rates = list(map(read_message, ham[1::2])), []
    for seed in range(6):
        mail = [(raw, False) for raw in random.Random(seed).sample(ham[::2], ham_count)]
        mail += [(raw, True) for raw in random.Random(seed).sample(spam, spam_count)]
        examples = [read_example("", Stored("", raw), is_spam) for raw, is_spam in mail]
        verdicts = fit(Corpus(examples), "svm").model.judge_all(others)
        rates.append(np.mean([verdict.spam for verdict in verdicts]))
    assert np.mean(rates) < 0.015
