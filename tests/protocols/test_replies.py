import pytest

from filterd.protocols.smtp.extensions import offered_extensions, parse_extensions
from filterd.protocols.smtp.replies import MAX_REPLY_BYTES, parse_reply


def test_a_reply_ends_at_its_last_line():
    reply, rest = parse_reply(b"250-one\n250\r\n421 bye")
    assert (reply.code, reply.text, rest) == (250, b"250-one\r\n250", b"421 bye")


@pytest.mark.parametrize(
    "data",
    [
        b"550-no\r\n250 yes\r\n",
        b"2500 Ok\r\n",
        b"250 a\rb\r\n",
        b"\r\n",
        b"2" * (MAX_REPLY_BYTES + 1),
    ],
    ids=range(5),
)
def test_an_unclear_reply_is_no_reply(data):
    with pytest.raises(ValueError, match="reply"):
        parse_reply(data)


@pytest.mark.parametrize(
    ("theirs", "ours", "offer"),
    [
        (b"SIZE", None, b"SIZE"),
        (b"SIZE 0", None, b"SIZE"),
        (b"size 5024", None, b"SIZE 4000"),
        (b"SIZE 5024", 3000, b"SIZE 3000"),
        (b"SIZE 0", 3000, b"SIZE 3000"),
        (b"SIZE 1024", None, b"SIZE 1"),
    ],
)
def test_size_leaves_room_for_our_fields(theirs, ours, offer):
    reply, _ = parse_reply(b"250-next.test\r\n250 " + theirs + b"\r\n")
    assert offered_extensions(parse_extensions(reply), ours) == [offer]
