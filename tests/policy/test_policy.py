import pytest
from hypothesis import given
from hypothesis import strategies as st

from filterd.errors import FilterdError
from filterd.message.reader import read_message
from filterd.model.verdict import Verdict
from filterd.policy.rules import Rules, mildest_ruling
from filterd.server.policy import Policy
from filterd.server.settings import load_settings
from tests.support.adapters import milter_fields, running_adapters, spamc
from tests.support.docs import doc_block
from tests.support.mail import HAM, SPAM, fields
from tests.support.programs import check, run, smtp

BELOW = "\nAuthentication-Results: mx.example.org; "
LISTS = """
trusted_authserv_id = "mx.example.org"
allow = ["Ann@Partner.example", "*@bank.example", "ceo@junk.example", "bücher.example"]
block = "junk.example, bob@bank.example"
[domains."example.com"]
allow = ["junk.example"]
block = ["partner.example"]
"""
ACTIONS = """
refuse_above = 15
tag_subject = "[SPAM]"
[domains.Strict.example]
threshold = 3
refuse-above = 8
[domains."mild.example"]
threshold = 9
refuse_above = false
tag_subject = false
"""


@pytest.fixture
def policy_of(tmp_path):
    def load(text):
        (tmp_path / "f.toml").write_text(text)
        return Policy(load_settings({"config": tmp_path / "f.toml"}))

    return load


def ruling(policy, author="a@example.net", results="none", to=(), score=7.0):
    raw = f"Authentication-Results: mx.example.org; {results}\nFrom: {author}\n\nHello\n"
    headers = read_message(raw.encode()).headers
    return mildest_ruling(policy.actions(to).rules, Verdict(score, 0.5), headers)


@pytest.mark.parametrize(
    ("author", "results", "reason"),
    [
        ("Ann <ann@partner.example>", "dkim=pass header.d=partner.example", "allow"),
        ("ann@partner.example (Ann, Sales)", "dkim=pass header.i=@partner.example", "allow"),
        ('"Lee, A" <ANN@partner.example>', "dmarc=pass header.from=partner.example", "allow"),
        ("a@news.bank.example", "dkim=pass header.d=bank.example", "allow"),
        ("a@xn--bcher-kva.example", "dkim=pass header.d=xn--bcher-kva.example", "allow"),
        ("ann@partner.example", "none", ""),
        ("ann@partner.example", "dkim=fail header.d=partner.example", ""),
        ("ann@partner.example", "spf=pass smtp.mailfrom=partner.example", ""),
        ("ann@partner.example", "dmarc=pass", ""),
        ("ann@partner.example", "dkim=pass header.d=other.example", ""),
        ("ann@partner.example", "dkim=pass header.d=customer.partner.example", ""),
        ("ann@partner.example", "dkim=pass header.d=a.example header.i=@partner.example", ""),
        ("eve@partner.example", "dkim=pass header.d=partner.example", ""),
        ("a@notbank.example", "dkim=pass header.d=notbank.example", ""),
        ('"<ann@partner.example>" <eve@partner.example>', "dkim=pass header.d=partner.example", ""),
        ("ann@partner.example <eve@partner.example>", "dkim=pass header.d=partner.example", ""),
        ('ann@partner.example <"e"@partner.example>', "dkim=pass header.d=partner.example", ""),
        ("ann@partner.example\nFrom: eve@a.example", "dkim=pass header.d=partner.example", ""),
        ("Your Bank\nFrom: ann@partner.example", "dkim=pass header.d=partner.example", ""),
        ("ann@partner.example", f"dkim=fail{BELOW}dkim=pass header.d=partner.example", ""),
        ("ann@partner.example", f"dkim=none{BELOW}dmarc=pass header.from=partner.example", ""),
        ("ann@partner.example", f"dmarc=fail{BELOW}dkim=pass header.d=partner.example", ""),
        ("ann@partner.example", f"none{BELOW}dkim=pass header.d=partner.example", ""),
        ("ann@partner.example", f"dmarc=none{BELOW}dkim=pass header.d=partner.example", "allow"),
        ("ann@partner.example", f"spf=pass{BELOW}dkim=pass header.d=partner.example", "allow"),
        ("ann@partner.example", f"dmarc=pass header.from=partner.example{BELOW}dkim=none", "allow"),
        ("a@mail.junk.example.", "none", "block"),
        ("a@example.net, b@junk.example", "none", "block"),
        ('"b@junk.example" <a@example.net>', "none", ""),
        ("Sale :( <a@junk.example>", "none", "block"),
        ('"Joe <a@junk.example>', "none", "block"),
        ('<"bob"@bank.example>', "dkim=pass header.d=bank.example", "block"),
        ("bob@bank.example", "dkim=pass header.d=bank.example", "block"),
        ("ceo@junk.example", "dkim=pass header.d=junk.example", "allow"),
        ("ceo@junk.example", "none", "block"),
    ],
)
def test_lists(author, results, reason, policy_of):
    found = ruling(policy_of(LISTS), author, results)
    assert found.reason == reason
    assert found.verdict.score == {"allow": -100, "block": 100, "": 7}[reason]


def test_a_domain_is_spelt_in_ascii_as_registries_spell_it(policy_of):
    policy = policy_of('block = ["Straße.example"]')
    domains = "xn--strae-oqa", "strasse"
    assert [ruling(policy, f"a@{one}.example", "none").reason for one in domains] == ["block", ""]


def test_a_countrys_ending_is_not_taken_for_a_files(policy_of):
    assert ruling(policy_of('block = ["junk.cf"]'), "a@junk.cf", "none").reason == "block"


def test_another_verifiers_pass_does_not_count(policy_of):
    policy = policy_of(LISTS.replace("mx.example.org", "mx2.example.org"))
    assert not ruling(policy, "ann@partner.example", "dkim=pass header.d=partner.example").reason


def test_a_domains_own_lists_come_first_and_the_mildest_recipient_decides(policy_of):
    policy, signed = policy_of(LISTS), "dkim=pass header.d=junk.example"
    assert ruling(policy, "a@junk.example", signed, ["b@example.org"]).reason == "block"
    assert (
        ruling(policy, "a@junk.example", signed, ["b@example.org", "c@EXAMPLE.com"]).reason
        == "allow"
    )
    assert ruling(policy, "a@partner.example", to=["c@example.com"]).reason == "block"
    assert ruling(policy, "a@partner.example", to=["c@example.com", "b@example.org"]).reason == ""


def test_gtube_is_spam_whoever_sends_it(policy_of):
    found = ruling(
        policy_of(LISTS), "a@bank.example", "dkim=pass header.d=bank.example", score=1000
    )
    assert found.verdict.score == 1000


@pytest.mark.parametrize(
    ("to", "score", "refuse_above", "tag"),
    [
        ([], 7, 15, "[SPAM]"),
        (["postmaster"], 7, 15, "[SPAM]"),
        (["a@lists.strict.example"], 9, 8, "[SPAM]"),
        (["a@mild.example"], 3, None, None),
        (["a@strict.example", "b@example.org"], 7, 15, "[SPAM]"),
        (["a@strict.example", "b@mild.example"], 3, None, None),
    ],
)
def test_thresholds_and_actions_by_recipient(to, score, refuse_above, tag, policy_of):
    policy = policy_of(ACTIONS)
    actions = policy.actions(to)
    assert (actions.refuse_above, actions.tag_subject) == (refuse_above, tag)
    assert ruling(policy, to=to).verdict.score == score


@given(st.floats(-50, 50), st.floats(0.1, 50))
def test_no_threshold_lets_the_shown_score_contradict_the_verdict(score, threshold):
    verdict, _ = Rules(threshold).apply(Verdict(score, 0.5), read_message(HAM).headers)
    assert verdict.spam == (verdict.rounded_score >= 5)
    assert verdict.spam == (score >= threshold) or score == pytest.approx(threshold)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('allow = ["a@example.net"]', "trusted_authserv_id"),
        ('[domains."example.org"]\nallow = ["example.net"]', "trusted_authserv_id"),
        ('block = ["spam*@example.net"]', "is no address"),
        ('block = ["*"]', "is no address"),
        ('block = "blocked.txt"', "names a file"),
        ("block = true", "expected a list"),
        ('[domains."example.org"]\ntreshold = 7', "for example.org: .* treshold"),
        ('[domains."example.org"]\nthreshold = "high"', "for example.org: .*threshold"),
        ('[domains."example.org"]\nrefuse_above = true', "takes a score"),
        ('[domains."example.org"]\nrefuse_above = 1', ">= 5"),
        ('[domains."a@example.org"]\nthreshold = 7', "is not a domain"),
        ("[domains]\nthreshold = 7", "a table for each domain"),
        ('domains = ["example.org"]', "a table for each domain"),
    ],
)
def test_a_wrong_policy_is_named(text, cause, policy_of):
    with pytest.raises(FilterdError, match=cause):
        policy_of(text)


def test_every_way_in_follows_the_documented_policy(tmp_path, sink):
    (tmp_path / "f.toml").write_text(doc_block("policy"))
    config, to = ("--config", tmp_path / "f.toml"), "ann@example.com"
    for_ann = *config, "--recipient", to
    [plain], [moved] = check(*config, stdin=HAM), check(*for_ann, stdin=HAM)
    assert moved["score"] == pytest.approx(plain["score"] - 3)
    flags = *config, "--position", "before-queue"
    with running_adapters(tmp_path, *flags, relay_port=sink.port) as daemon:
        with smtp(daemon.port) as client:
            client.sendmail("desk@example.net", to, HAM)
            client.sendmail("desk@example.net", [to, "bob@example.org"], SPAM)
        headers = [
            fields(sink.messages[0]),
            milter_fields(daemon.milter_port, HAM, recipients=[to.encode()]),
            fields(spamc(daemon.spamd_port, HAM, "-u", to).stdout),
            fields(run("filterd", "pipe", *for_ann, stdin=HAM).encode()),
        ]
        blocked = HAM.replace(b"example.net", b"offers.example")
        assert spamc(daemon.spamd_port, blocked, "-y").stdout == b"FILTERD_SPAM,FILTERD_BLOCK"
    [status] = {header["X-Spam-Status"] for header in headers}
    assert status.startswith(f"No, score={moved['score']:.1f} required=5.0 ")
    assert status.endswith(" policy=threshold")
    assert fields(sink.messages[1])["Subject"] == "Test"
