import csv
import io
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from filterd import FilterdError
from filterd.mailboxes.stored import Skipped
from filterd.mailboxes.tables import Layout, read_table

ROWS = [(False, "See you, at five"), (True, "Win £100; now"), (False, "ok")]
CLEAN = 'label,text\nham,"See you, at five"\nspam,Win £100; now\nham,ok\n'


def json_lines(record):
    return "".join(json.dumps(record(*row)) + "\n" for row in ROWS)


@pytest.fixture
def read(tmp_path):
    def rows(content, **layout):
        path = tmp_path / "table"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return [
            found.reason if isinstance(found, Skipped) else (found[0], found[1].raw[1:].decode())
            for found in read_table(path, Layout(**layout))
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
        CLEAN.replace("label,text", "spam,text"),
        CLEAN.replace("ham", "FALSE").replace("spam", "TRUE").replace("label", "is_spam"),
        CLEAN.replace("\nham,ok", "\nlabel,text\nham,ok"),
        "v1,v2,Unnamed: 2\nham,See you, at five\nspam,Win £100; now,\nham,ok,\n",
        json_lines(lambda spam, text: {"label": "spam" if spam else "ham", "text": text}),
        json_lines(lambda spam, text: {"Message": text, "id": [7], "spam": spam}),
        json_lines(lambda spam, text: {"words": text, "label": int(spam)}).encode("utf-8-sig"),
        json_lines(lambda spam, text: {"y": int(spam), "x": text}).replace("\n", "\r\n\r\n"),
        CLEAN.replace("ham", "0.000000e+00").replace("spam", "1.00"),
    ],
    ids=range(21),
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


@pytest.mark.parametrize("key", ["7", "msg-0007", "ann@example.org", "Ann Lee <ann@example.org>"])
def test_a_column_of_addresses_or_numbers_is_not_the_text_whatever_its_name(read, key):
    assert read(f"message,body,label\n{key},see you,ham\n") == [(False, "see you")]
    assert read(f"text,label\n{key},ham\n") == [(False, key)]
    with pytest.raises(FilterdError, match=r"'email' holds addresses .* --text-column 2"):
        read(f"email,Mail Body,label\n{key},see you,ham\n")


@pytest.mark.parametrize("name", ["Is Spam", "isSpam", "is-spam", "Spam?", "Is spam?"])
def test_a_name_that_asks_whether_it_is_spam_settles_the_flags(read, name):
    assert read(f"{name},text\nno,hi\nyes,win\n") == [(False, "hi"), (True, "win")]


def test_one_stray_byte_does_not_garble_the_rest_of_utf_8(read):
    content = "ham,привет\nspam,приз".encode()[:-1]
    assert read(content) == [(False, "привет"), (True, "при\ufffd")]


def test_in_tab_separated_data_a_quote_may_be_plain_text(read):
    assert read('ham\t"Hi\nspam\tWin\nham\tbye"\n') == [
        (False, '"Hi'),
        (True, "Win"),
        (False, 'bye"'),
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("label,text\n", "no rows"),
        ("Label;Subject;Text\r\n\r\n", "no rows"),
        ("Subject: a message\n\nHello, you\n", "not a table"),
        (CLEAN + 'ham,"never closed\nspam,swallowed\n', "table:5: .* quotes"),
        ("text,is_ham\nhi,1\nwin,0\nok,1\n", "whether 1 means spam in the column 'is_ham'"),
        ("text,ham\nhi,1\nwin,0\nok,1\n", "whether 1 means spam in the column 'ham'"),
        ("ham,spam,one\nspam,spam,two\n", "more than one column .* --label-column"),
        ("ham,one two,uno dos\nspam,three,tres\n", r"like the text \(2 and 3\).* --text-column"),
        ("1,win\n-1,hi\n1,cash\n-1,ok\n", "2 rows have the label '-1'.* --ham-label"),
        ("good,hi\nbad,win\n", "--spam-label"),
        ("text,spam\n", "no rows"),
        ("label,id\nham,7\nspam,8\n", "no column of words"),
        ('{"label": "ham", "text": "hi"}\n{"label": "sp\n', "table:2: not a JSON record"),
        ('[{"label": "ham", "text": "hi"}]', "one whole record on each line"),
    ],
)
def test_an_unclear_table_is_refused_by_cause(read, content, cause):
    with pytest.raises(FilterdError, match=cause):
        read(content)


@pytest.mark.parametrize(("name", "rows"), [("SMSSpamCollection", 5574), ("spam.csv", 5572)])
def test_the_sms_collection_loads_whole(corpora, name, rows):
    labels = [spam for spam, _stored in read_table(corpora("sms") / "sms" / name)]
    assert (len(labels), sum(labels)) == (rows, 747)


@pytest.mark.parametrize(
    ("content", "layout"),
    [
        ("text,is_ham\nhi,1\nwin,0\n", {"spam_label": ("0",)}),
        ("text,is_ham\nhi,1\nwin,0\n", {"ham_label": ("1",)}),
        ("Art;Inhalt\ngut;hi\nMüll;win\n", {"spam_label": ("müll",), "ham_label": ("gut",)}),
        ("-1,hi\n1,win\n", {"spam_label": ("1",)}),
        ("spam,ham,hi\nspam,spam,win\n", {"label_column": "2", "text_column": "3"}),
        ("mine,theirs,text\nham,spam,hi\nspam,spam,win\n", {"label_column": "Mine"}),
        ("label,en,text\nham,hi,hallo\nspam,win,gewinn\n", {"text_column": "en"}),
        ("ham:hi\nspam:win\n", {"separator": ":"}),
        ("ham,hi\nspam,win\n".encode("cp037"), {"encoding": "cp037"}),
    ],
)
def test_an_option_settles_what_is_unclear(read, content, layout):
    assert read(content, **layout) == [(False, "hi"), (True, "win")]


@pytest.mark.parametrize(
    ("layout", "cause"),
    [
        ({"label_column": "verdict"}, "no column 'verdict'. Pass --label-column"),
        ({"text_column": "3"}, "no column '3'. Pass --text-column .* 1 to 2"),
        ({"text_column": "label"}, "holds the labels"),
        ({"spam_label": ("junk",)}, r"not a table of labels \(junk\)"),
        ({"encoding": "ascii"}, "another --encoding"),
        ({"encoding": "klingon"}, "another --encoding"),
    ],
)
def test_an_option_that_does_not_fit_is_refused(read, layout, cause):
    with pytest.raises(FilterdError, match=cause):
        read(CLEAN, **layout)


def test_a_subject_column_is_the_subject_and_nothing_more(tmp_path):
    (tmp_path / "table").write_text('Subject,Message,Label\n"Hi\nTo: you",there,ham\n')
    [(_spam, stored)] = read_table(tmp_path / "table")
    assert stored.raw == b"Subject: Hi To: you\n\nthere"


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=60)
@given(
    st.lists(st.tuples(st.booleans(), st.text('ab é"\t,;|\n').map("x{}x".format)), min_size=1),
    st.sampled_from("\t,;|"),
    st.sampled_from([1, -1]),
)
def test_whatever_a_spreadsheet_writes_is_read_back(read, rows, separator, order):
    file = io.StringIO()
    cells = [("label", "text"), *[("spam" if spam else "ham", text) for spam, text in rows]]
    csv.writer(file, delimiter=separator).writerows(row[::order] for row in cells)
    assert read(file.getvalue()) == rows
