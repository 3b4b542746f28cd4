"""Batches lose nothing, keep the order, and are bounded."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from filterd.batches import batches

MIB = 1024 * 1024


@given(st.lists(st.sampled_from([0, 10, MIB // 2, MIB]), max_size=20), st.integers(0, 300))
def test_every_message_comes_out_once_and_in_order(sizes, small):
    sizes = [*sizes, *[1] * small]
    found = list(batches(sizes, int))
    assert [size for batch in found for size in batch] == sizes
    assert all(0 < len(batch) <= 128 and sum(batch[:-1]) < MIB for batch in found)


def test_what_was_read_before_a_fault_comes_out_first():
    def reading():
        yield b"a"
        raise OSError

    found = batches(reading(), len)
    assert next(found) == [b"a"]
    with pytest.raises(OSError):  # noqa: PT011
        next(found)
