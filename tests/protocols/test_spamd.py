"""The spamd protocol: beside Debian's own spamd, and through Debian's spamc."""

import re
import zlib
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from filterd.protocols.spamd.requests import RequestReader, SpamdError
from tests.support import needs
from tests.support.adapters import exchange, running, running_adapters, spamc, spamd_request
from tests.support.docs import doc_block, run_shell
from tests.support.mail import HAM, SPAM, below_our_fields, fields
from tests.support.programs import HOST, free_port, is_listening, refusal, run, wait_until

METHODS = ["CHECK", "SYMBOLS", "REPORT", "REPORT_IFSPAM", "PROCESS", "HEADERS"]
VERSIONS = ["1.0", "1.1", "1.2", "1.3", "1.5"]
_ZLIB = "Compress: zlib\r\n"
_ODD_REQUESTS = [
    b"",
    b"\r\n",
    b"PING SPAMC/1.5\r\n\r\n",
    b"PING SPAMC/1.2\r\n",
    b"PING SPAMC/1.5\r\n",
    b"SKIP SPAMC/1.5\r\n\r\n",
    b"GET / HTTP/1.0\r\n\r\n",
    b"check SPAMC/1.5\r\n\r\n",
    b"CHECK\r\n",
    b"\0\xff\xfe\r\n",
    b"CHECK SPAMC/1.5",
    b"CHECK SPAMC/1.5\r\nUser: a\r\n",
    b"CHECK SPAMC/1.5\r\n\r\n" + HAM,
    b"CHECK SPAMC/1.5\r\nno colon\r\n\r\n" + HAM,
    b"CHECK SPAMC/1.5\r\nContent-length: ten\r\n\r\n" + HAM,
    b"CHECK SPAMC/1.5\r\nContent-length: -1\r\n\r\n" + HAM,
    b"CHECK SPAMC/1.5\r\nContent-length: 5\r\n\r\n" + HAM,
    b"CHECK SPAMC/1.5\r\nContent-length: 5000\r\n\r\n" + HAM,
    b"CHECK SPAMC/1.5\r\n" + _ZLIB.encode() + b"\r\n" + zlib.compress(HAM),
    spamd_request("CHECK", b""),
    spamd_request("CHECK", HAM) + b"more\r\n",
    spamd_request("CHECK", HAM.rstrip()),
    spamd_request("CHECK", HAM, "9.9"),
    spamd_request("CHECK", HAM, headers="Unknown: header\r\n"),
    spamd_request("CHECK", HAM, headers="A: b\r\n" * 300),
    spamd_request("CHECK", HAM, headers="User: a\1b\r\n"),
    spamd_request("CHECK", HAM, headers="Compress: brotli\r\n"),
    spamd_request("CHECK", HAM, headers=_ZLIB),
    spamd_request("CHECK", zlib.compress(SPAM), headers=_ZLIB),
    spamd_request("TELL", HAM, headers="Message-class: ham\r\nSet: local\r\n"),
]


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    with running_adapters(tmp_path_factory.mktemp("spamd"), "--max-message-bytes", 10**6) as found:
        yield found


@pytest.fixture(scope="module")
def spamassassin_port():
    """With no network test and one rule, GTUBE: its shapes are wanted here, not its scores."""
    needs.root("to start spamd as nobody")
    with needs.open_folder() as root:
        (root / "site").mkdir()
        (root / "site/check.pre").write_text("loadplugin Mail::SpamAssassin::Plugin::Check\n")
        rules = (
            "body GTUBE /GTUBE/\nscore GTUBE 1000\nreport _SCORE_\nadd_header all Status _YESNO_\n"
        )
        (root / "rules.cf").write_text(rules)
        port = free_port()
        command = [needs.program("spamd"), "--local", "--nouser-config", "--username=nobody"]
        command += [f"--listen={HOST}:{port}", "--syslog=null", "--max-children=1"]
        command += [f"--configpath={root}", f"--siteconfigpath={root}/site"]
        with running(command, lambda: is_listening(port)):
            yield port


def shape(reply):
    """The status without an error's own words, the headers without numbers, and whether a body."""
    status, _, rest = reply.partition(b"\r\n")
    head, body = re.match(
        rb"((?:(?:Content-length|Spam|Did\w+): .*\n)*(?:\r\n)?)((?s:.*))", rest
    ).groups()
    if length := re.search(rb"Content-length: (\d+)", head):
        assert int(length[1]) == len(body)
    head = re.sub(rb"length: \d+", b"length", re.sub(rb"; -?\d+\.\d /", b"; score /", head))
    return status.partition(b":")[0], head, bool(body)


@pytest.mark.parametrize("method", METHODS)
def test_replies_have_the_shape_of_spamassassins(method, daemon, spamassassin_port):
    for version in VERSIONS:
        for raw in (SPAM, HAM)[: 1 if method == "SYMBOLS" else 2]:  # Its ham hits no rule.
            request = spamd_request(method, raw, version)
            ours, theirs = (exchange(p, request) for p in (daemon.spamd_port, spamassassin_port))
            assert shape(ours) == shape(theirs), request


@pytest.mark.parametrize("request_", _ODD_REQUESTS, ids=range(len(_ODD_REQUESTS)))
def test_so_have_those_to_odd_and_malformed_requests(request_, daemon, spamassassin_port):
    ours, theirs = (exchange(port, request_) for port in (daemon.spamd_port, spamassassin_port))
    assert shape(ours) == shape(theirs)


@pytest.mark.parametrize(
    ("flags", "spam", "ham"),
    [
        ("-c", (1, rb"1000\.0/5\.0\n"), (0, rb"-?\d\.\d/5\.0\n")),
        ("-r", (0, rb"X-Spam-Status: Yes.*"), (0, b"")),
        ("-R", (0, rb"1000\.0/5\.0\nX-Spam-Status: Yes.*"), (0, rb"\S+\nX-Spam-Status: No.*")),
        ("-y", (0, b"FILTERD_SPAM"), (0, b"FILTERD_HAM")),
        ("-E", (1, rb"X-Spam-Status: Yes.*GTUBE.*"), (0, rb"X-Spam-Status: No.*Friday.*")),
        ("-K", (0, rb"SPAMD/1\.5 0\n"), (0, rb"SPAMD/1\.5 0\n")),
    ],
)
def test_spamc(flags, spam, ham, daemon, spamassassin_port):
    for raw, (code, output) in ((SPAM, spam), (HAM, ham)):
        done = spamc(daemon.spamd_port, raw, *flags.split())
        theirs = spamc(spamassassin_port, raw, *flags.split())
        assert done.returncode == theirs.returncode == code
        assert (b"/5.0" in done.stdout) == (b"/5.0" in theirs.stdout)
        assert re.fullmatch(output, done.stdout, re.DOTALL), done.stdout


@pytest.mark.parametrize("flags", [[], ["--headers"]])
def test_spamc_gets_the_message_back_with_a_stamp_that_counts(flags, daemon):
    forged = b"X-Spam-Status: No\r\n" + SPAM
    assert below_our_fields(spamc(daemon.spamd_port, forged, *flags).stdout) == SPAM
    stored = b"From a@example.net Mon Mar  2 09:00:00 2026\n" + SPAM.replace(b"\r", b"")
    stamped = spamc(daemon.spamd_port, stored, *flags).stdout
    assert re.fullmatch(rb"From [^\r]+", stamped)
    assert fields(stamped)["X-Spam-Flag"] == "YES"
    assert "delivered it as" in run(
        "filterd", "learn", "--spam", "--state", daemon.state, stdin=stamped
    )


@pytest.mark.parametrize(
    "request_",
    [
        b"CHECK SPAMC/1.5\r\nContent-length: 999999999999\r\n\r\n",
        spamd_request("CHECK", b"x" * 2 * 10**6),
        b"CHECK SPAMC/1.5\r\n\r\n" + b"x" * 2 * 10**6,
        spamd_request("CHECK", zlib.compress(bytes(10**8), 1), headers=_ZLIB),
        b"CHECK SPAMC/1.5\r\nUser: " + b"x" * 10**6,
    ],
    ids=["promised", "sent", "no length", "compressed", "endless line"],
)
def test_too_much_is_refused_by_name(request_, daemon):
    assert re.search(rb"max_message_bytes|headers longer", exchange(daemon.spamd_port, request_))
    assert spamc(daemon.spamd_port, SPAM, "-c").returncode == 1


def test_in_shadow_mode_no_client_is_told_of_spam(tmp_path):
    with running_adapters(tmp_path, "--shadow") as daemon:
        done = spamc(daemon.spamd_port, SPAM, "-E")
    assert (done.returncode, fields(done.stdout)["X-Filterd-Flag"]) == (0, "YES")


def test_a_port_in_use_names_its_flag(daemon, tmp_path):
    taken = f"{HOST}:{daemon.spamd_port}"
    assert "another --spamd" in refusal("filterd", "serve", "--spamd", taken, "--state", tmp_path)


@given(st.binary(max_size=60), st.integers(1, 9))
def test_a_request_may_come_in_blocks_of_any_size(raw, size):
    stream, reader = spamd_request("PROCESS", raw, headers="User: ann\r\n"), RequestReader(100)
    *early, request = [reader.feed(stream[at : at + size]) for at in range(0, len(stream), size)]
    assert not any(early)
    assert (request.method, request.headers["user"], request.message) == ("PROCESS", "ann", raw)


@given(st.sampled_from(_ODD_REQUESTS), st.integers(0, 80), st.binary(min_size=1, max_size=8))
def test_damaged_requests_end_in_a_request_or_an_error(request_, place, damage):
    reader = RequestReader(10**6)
    with suppress(SpamdError):
        assert reader.feed(request_[:place] + damage + request_[place:]) or reader.feed(b"")


def test_tell_reports_a_label_only_if_allowed(daemon, tmp_path):
    def counted():
        return telling.series("filterd_confusion_messages", predicted="ham", actual="spam")

    assert spamc(daemon.spamd_port, HAM, "-L", "spam").returncode != 0
    with running_adapters(tmp_path, "--allow-tell") as telling:
        stamped = spamc(telling.spamd_port, HAM).stdout
        for word, count in (("spam", 1), ("forget", 0), ("spam", 1), ("ham", 0)):
            done = spamc(telling.spamd_port, stamped, "-u", "ann", "-L", word)
            assert (done.returncode, done.stdout) == (0, b"Message successfully un/learned\n")
            wait_until(lambda count=count: sum(one.value for one in counted()) == count, 60)
        assert 'report from "ann"' in telling.log
        for headers in ("Set: local\r\n", "Message-class: ham\r\nSet: local\r\nRemove: local\r\n"):
            reply = exchange(telling.spamd_port, spamd_request("TELL", HAM, headers=headers))
            assert reply.startswith(b"SPAMD/1.0 76 ")


def test_the_documented_command(daemon, tmp_path):
    (tmp_path / "message.eml").write_bytes(HAM)
    script = doc_block("spamc").replace("783", str(daemon.spamd_port))
    assert run_shell(script, tmp_path).endswith("/5.0\n")


@pytest.mark.parametrize(
    "raw",
    [
        b"Subject: a\n\r\nfirst\n\nsecond\n",
        b"Subject: a\r\n\r\nfirst\n\nsecond\n",
        b"\nfirst\n\nsecond\n",
        b" Subject: indented\nTo: a@example.org\n\nbody\n",
        b"X-Spam-Flag: YES\n\nbody\n",
    ],
)
def test_spamc_loses_no_text_by_asking_for_the_header_alone(raw, daemon):
    whole, joined = (
        re.sub(rb"X-Spam-Filterd:.*(?:\n\t.*)*", b"", spamc(daemon.spamd_port, raw, *flags).stdout)
        for flags in ([], ["--headers"])
    )
    assert whole.startswith(b"X-Spam-Status: ")
    assert joined == whole
