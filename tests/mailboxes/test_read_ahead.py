from hypothesis import given
from hypothesis import strategies as st

from filterd.mailboxes.read_ahead import BYTES_AHEAD, MOST_AHEAD, ReadAhead

UIDS = range(1, 3000, 3)
FOLDER = {uid: b"%d" % uid for uid in UIDS if uid != 7} | {10: bytes(BYTES_AHEAD + 1)}


def read(wanted):
    lots = []

    def fetch(_folder, uids, most_bytes):
        lots.append(len(uids))
        return {uid: FOLDER[uid][:most_bytes] for uid in uids if uid in FOLDER}

    ahead = ReadAhead(fetch)
    return [ahead.read("INBOX", UIDS, uid) for uid in wanted], lots


@given(st.lists(st.integers(0, 40)))
def test_each_message_comes_whole_in_any_order(wanted):
    assert read(wanted)[0] == list(map(FOLDER.get, wanted))


def test_a_whole_folder_takes_few_round_trips():
    assert len(read(UIDS)[1]) < len(UIDS) / MOST_AHEAD + 10


def test_a_sparse_sample_fetches_little_else():
    assert sum(read(UIDS[::10])[1]) <= 2 * len(UIDS[::10])


def test_one_folders_mail_is_not_taken_for_anothers():
    ahead = ReadAhead(lambda folder, uids, _most: dict.fromkeys(uids, folder.encode()))
    assert [ahead.read("INBOX", UIDS, 1), ahead.read("Junk", UIDS, 4)] == [b"INBOX", b"Junk"]
