from hypothesis import given
from hypothesis import strategies as st

from filterd.mailboxes.read_ahead import BYTES_AHEAD, MOST_AHEAD, ReadAhead

UIDS = range(1, 3000, 3)
FOLDER = {uid: b"%d" % uid for uid in UIDS if uid != 7} | {10: bytes(BYTES_AHEAD + 1)}


def read(wanted):
    lots = []

    def fetch(uids, most_bytes):
        lots.append(len(uids))
        return {uid: FOLDER[uid][:most_bytes] for uid in uids if uid in FOLDER}

    return list(map(ReadAhead(UIDS, fetch).read, wanted)), lots


@given(st.lists(st.integers(0, 40)))
def test_each_message_comes_whole_in_any_order(wanted):
    assert read(wanted)[0] == list(map(FOLDER.get, wanted))


def test_a_whole_folder_takes_few_round_trips():
    assert len(read(UIDS)[1]) < len(UIDS) / MOST_AHEAD + 10


def test_a_sparse_sample_fetches_little_else():
    assert sum(read(UIDS[::10])[1]) <= 2 * len(UIDS[::10])
