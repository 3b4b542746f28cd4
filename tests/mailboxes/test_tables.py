import pytest

from filterd import FilterdError
from filterd.mailboxes.stored import Skipped
from filterd.mailboxes.tables import read_table

ROWS = [(False, "See you, at five"), (True, "Win £100; now"), (False, "ok")]
CLEAN = 'label,text\nham,"See you, at five"\nspam,Win £100; now\nham,ok\n'


@pytest.fixture
def read(tmp_path):
    def rows(content):
        path = tmp_path / "table"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return [
            found.reason if isinstance(found, Skipped) else (found[0], found[1].raw[1:].decode())
            for found in read_table(path)
        ]

    return rows


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", ",,\n\n,,,\n"),
        CLEAN.replace("ham", "HAM ").replace("spam", " Spam."),
        CLEAN.replace("ham", "0").replace("spam", "1"),
        CLEAN.replace('"', ""),
        "ham\tSee you, at five\nspam\tWin £100; now\nham\tok",
        'Message;Category\nSee you, at five;ham\n"Win £100; now";spam\nok;ham',
        'id,label,text,read\n0,0,"See you, at five",1\n1,1,Win £100; now,0\n2,0,ok,1\n',
    ],
    ids=range(12),
)
def test_a_table_reads_alike_however_it_was_saved(read, content):
    assert read(content) == ROWS


def test_odd_rows_are_skipped_with_a_reason(read):
    assert read("Export of March\n\n" + CLEAN + "maybe,hm\nham,\n") == [
        "row without a ham or spam label",
        *ROWS,
        "row without a ham or spam label",
        "row without text",
    ]


def test_a_first_row_with_a_mistyped_label_is_not_taken_for_the_header(read):
    assert read("hma,hi\nham,ok\n") == ["row without a ham or spam label", (False, "ok")]


def test_the_column_named_text_outranks_a_longer_one(read):
    assert read("email,text,label\noffice@example.org,hi,ham\n") == [(False, "hi")]


def test_in_tab_separated_data_a_quote_may_be_plain_text(read):
    assert read('ham\t"Hi\nspam\tWin\nham\tbye"\n') == [
        (False, '"Hi'),
        (True, "Win"),
        (False, 'bye"'),
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "not a table"),
        ("Subject: a message\n\nHello, you\n", "not a table"),
        (CLEAN + 'ham,"never closed\nspam,swallowed\n', "table:5: .* quotes"),
        ("text,is_ham\nhi,1\nwin,0\nok,1\n", "whether 1 means spam in the column 'is_ham'"),
        ("text,ham\nhi,1\nwin,0\nok,1\n", "whether 1 means spam in the column 'ham'"),
        ("ham,spam,one\nspam,spam,two\n", "more than one column"),
    ],
)
def test_an_unclear_table_is_refused_by_cause(read, content, cause):
    with pytest.raises(FilterdError, match=cause):
        read(content)


@pytest.mark.parametrize(("name", "rows"), [("SMSSpamCollection", 5574), ("spam.csv", 5572)])
def test_the_sms_collection_loads_whole(corpora, name, rows):
    labels = [spam for spam, _stored in read_table(corpora("sms") / "sms" / name)]
    assert (len(labels), sum(labels)) == (rows, 747)
