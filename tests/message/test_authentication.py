import pytest

from filterd.message.authentication import Result, trusted_results
from filterd.message.reader import read_message
from tests.support.mail import message


def results(*fields, trusted="mx.example.org"):
    extra = "".join(f"Authentication-Results: {field}\n" for field in fields)
    return trusted_results(read_message(message(extra=extra)).headers, trusted)


def test_only_the_named_verifier_counts():
    field = "MX.example.org 1;\n dkim=pass (2048-bit key; good) header.d=Example.net; spf=none"
    assert results(field) == [
        Result("dkim", "pass", {"header.d": "example.net"}),
        Result("spf", "none", {}),
    ]
    assert results(field, trusted=None) == results(field, trusted="example.org") == []


@pytest.mark.parametrize(
    "fields",
    [
        ["mx.example.org; dkim=fail", "mx.example.org; dkim=pass header.d=example.net"],
        ["mx.example.org; none", "mx.example.org; dmarc=pass"],
        ['mx.example.org; spf=none smtp.mailfrom="a; dkim=pass b"@example.net'],
        ["mx.example.org; spf=none (from (nested); dkim=pass )"],
    ],
)
def test_a_sender_cannot_write_a_pass(fields):
    assert [result.outcome for result in results(*fields)] in (["fail"], ["none"])
