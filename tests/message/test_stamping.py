import pytest
from hypothesis import given
from hypothesis import strategies as st

from filterd.message.stamping import most_replaced, stamp
from tests.support.mail import fields

OURS = [("X-Spam-Status", "Yes")]
TOP = b"X-Spam-Status: Yes\r\n"
FORGED = [
    b"X-Spam-Status: No\r\n",
    b"x-SPAM:no\r\n",
    b"X-Spam-Flag \t: NO\r\n",
    b"X-Spam-Level\r\n : *\r\n",
    b"X-Spam-Report:\r\n\tone\r\n \r\n two\r\n",
]
INNOCENT = [
    b"X-Spammer: a\r\n",
    b"Not-X-Spam: a\r\n",
    b"Subject: a\r\n X-Spam-Flag: folded\r\n",
    b"a line that is no field\r\n",
]


@given(st.lists(st.sampled_from(FORGED + INNOCENT)), st.sampled_from([b"", b"\r\n" + FORGED[0]]))
def test_incoming_spam_fields_go_and_nothing_else_does(header, body):
    kept = [field for field in header if field in INNOCENT]
    assert stamp(b"".join(header) + body, OURS) == TOP + b"".join(kept) + body


@pytest.mark.parametrize("space", [b" ", b"\t"])
def test_a_first_line_of_white_space_does_not_continue_our_field(space):
    raw = space + b"injected\r\nSubject: a\r\n\r\nbody\r\n"
    stamped = stamp(raw, OURS)
    assert fields(stamped)["X-Spam-Status"] == "Yes"
    assert stamped.endswith(raw)


@given(st.lists(st.sampled_from([*FORGED, b"X-Filterd-Stamp: a\r\n"])))
def test_every_field_that_might_go_is_counted(header):
    assert most_replaced(b"".join(header)) == len(header)
