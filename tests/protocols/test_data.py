import re

from hypothesis import given
from hypothesis import strategies as st

from filterd.protocols.smtp.data import BLOCK_BYTES, DataReader, encode_data
from tests.support.next_server import read_data

AWKWARD = st.lists(st.sampled_from([b"\r", b"\n", b"\r\n", b".", b"a"]), max_size=30).map(b"".join)


def feed(reader, wire, block):
    for start in range(0, len(wire), block):
        if (following := reader.feed(wire[start : start + block])) is not None:
            return following + wire[start + block :]
    raise AssertionError("the message never ended")


@given(AWKWARD, st.integers(1, 12))
def test_only_crlf_dot_crlf_ends_a_message_however_it_is_cut(data, block):
    wire = data + b"\r\n.\r\nQUIT\r\n"
    content, _, following = (b"\r\n" + wire).partition(b"\r\n.\r\n")
    size = len(content) - content.count(b"\r\n.")
    for limit in (0, 5, 1000):
        reader = DataReader(limit)
        assert feed(reader, wire, block) == following
        assert reader.size == size
        assert reader.is_oversize == (size > limit)


@given(AWKWARD, st.integers(1, 12), st.integers(0, 12))
def test_no_server_can_see_an_earlier_end_in_what_is_relayed(data, block, before_the_cut):
    whole, reader = DataReader(1000), DataReader(1000)
    whole.feed(data + b"\r\n.\r\n")
    feed(reader, data + b"\r\n.\r\n", block)
    ours = b"X: ".ljust(BLOCK_BYTES - before_the_cut - 2, b"y") + b"\r\n"
    message = ours + reader.take_message()
    assert message == ours + whole.take_message()
    relayed = b"".join(encode_data(message))
    assert not re.search(rb"\r(?!\n)|(?<!\r)\n", relayed[len(ours) :])
    assert read_data(relayed.splitlines(keepends=True)) == message


@given(st.lists(st.sampled_from([b"", b".", b"..", b".a", b"a."])), st.integers(1, 9))
def test_a_well_formed_message_of_just_the_limit_comes_out_as_it_went_in(lines, block):
    stuffed = b"".join(b"." * line.startswith(b".") + line + b"\r\n" for line in lines)
    reader = DataReader(sum(len(line) + 2 for line in lines))
    feed(reader, stuffed + b".\r\n", block)
    assert reader.take_message() == b"".join(line + b"\r\n" for line in lines)
