import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

from filterd import FilterdError
from filterd.model.words import Words, terms
from filterd_training.lab.candidates import prepare, transform
from filterd_training.lab.recipes import PRESETS, load_recipe
from filterd_training.lab.steps import Reader
from tests.lab.texts import examples
from tests.support.programs import PROJECT


@pytest.mark.parametrize(
    ("steps", "text", "expected"),
    [
        ({}, "Don't WIN £100!", "don t win 100"),
        ({"lowercase": False, "split": "spaces"}, "Don't WIN!", "Don't WIN!"),
        ({"split": "spaces", "letters_only": True}, "Don't pay 150p, 20 café", "dont pay p café"),
        ({"strip_html": True}, "<p>a<b>b</b> &amp; c<script>d</script> 1 < 2", "a b c 1 2"),
        ({"strip_urls": True}, "see HTTP://a.example/b or www.c.example now", "see or now"),
        ({"squeeze": True}, "SoOooo good 1000", "soo good 1000"),
        ({"stop_words": ("The",), "lowercase": False}, "THE the end", "end"),
        ({"stemmer": "porter"}, "generously running mice", "gener run mice"),
        ({"stemmer": "snowball"}, "generously running mice", "generous run mice"),
        ({"stemmer": "lemma"}, "running mice", "run mouse"),
        ({"stemmer": "snowball", "language": "german"}, "Häuser", "haus"),
        ({"stemmer": "porter"}, "y" * 5000 + "ing", "y" * 5000 + "ing"),
    ],
    ids=range(12),
)
def test_each_step_does_what_it_says(steps, text, expected):
    assert terms(text, Words(**steps)) == expected.split()


def test_pairs_follow_the_words():
    assert terms("a b c", Words(pairs=True)) == ["a", "b", "c", "a b", "b c"]


@settings(max_examples=40)
@given(st.text() | st.text("<>&#;/!-ax\0\ud800 "), st.sampled_from(["porter", "snowball", "lemma"]))
def test_any_text_can_be_cleaned(text, stemmer):
    words = Words(strip_html=True, strip_urls=True, squeeze=True, split="spaces", stemmer=stemmer)
    assert all(isinstance(term, str) for term in terms(text, words))


@pytest.mark.parametrize(
    ("name", "vectorizer"),
    [
        ("tfidf", TfidfVectorizer(token_pattern=r"\w+")),
        ("counts", CountVectorizer(token_pattern=r"\w+")),
        ("binary+pairs", CountVectorizer(token_pattern=r"\w+", binary=True, ngram_range=(1, 2))),
    ],
)
def test_features_are_scikit_learns_own(name, vectorizer, rows, mail, unseen):
    expected = vectorizer.fit(text for _spam, text in rows).transform(unseen)
    found = transform(prepare(load_recipe(name), mail).steps, Reader().transform(unseen))
    np.testing.assert_allclose(found.toarray(), expected.toarray())


def test_hashing_gives_the_vocabularys_values_in_another_order(mail):
    plain, hashed = (prepare(load_recipe(name), mail).features for name in ("tfidf", "hashed"))
    np.testing.assert_allclose(np.sort(plain.toarray()), np.sort(hashed.toarray()))


def test_cleaning_drops_the_training_rows_that_it_makes_alike_or_empty():
    messages = examples([(True, "win 1"), (True, "WIN 2"), (True, "345"), (False, "hello")])
    prepared = prepare(load_recipe("clean"), messages)
    assert prepared.spam.tolist() == [True, False]


def test_a_file_reads_as_the_presets_do_however_it_is_typed(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text('\ufeffStemmer = "Porter"\r\nstop-words = "true"\r\nselect = "1000"\r\n')
    found, expected = load_recipe(str(path)), load_recipe("porter+stop-words+select")
    assert (found.words, found.training) == (expected.words, expected.training)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("stem = true", "stem in .* is not a setting. These are: strip_html"),
        ("vocabulary = []", "not a setting"),
        ('stemmer = "lancaster"', "expected .*porter"),
        ("select = 0", "select in .* cannot be 0"),
        ("hash_bits = 40", "<= 22"),
        ('language = "klingon"', "language must be one of"),
        ('stemmer = "porter"\nlanguage = "french"', "use snowball"),
        ('stop_words = true\nlanguage = "french"', "List your own"),
        ("select: 5", "not TOML"),
        ("", "no settings"),
    ],
)
def test_a_wrong_file_is_refused_by_cause(content, cause, tmp_path):
    (tmp_path / "mine.toml").write_text(content)
    with pytest.raises(FilterdError, match=cause):
        load_recipe(str(tmp_path / "mine.toml"))


@pytest.mark.parametrize(
    ("name", "package"),
    [("stems", "nltk"), ("lemmas", "simplemma"), ("minilm", "tokenizers")],
)
def test_a_missing_library_is_named_with_the_way_to_install_it(name, package, monkeypatch):
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(FilterdError, match=rf"needs {package}\. .*pip install 'filterd\[lab\]'"):
        load_recipe(name)


def test_every_preset_and_setting_is_documented():
    page = (PROJECT / "docs/lab.md").read_text()
    recipe = load_recipe("tfidf")
    names = {*PRESETS, *recipe.words.__struct_fields__, *recipe.training.__struct_fields__}
    assert {name for name in names if f"`{name}`" not in page} == {"vocabulary"}


@pytest.mark.parametrize("name", ["porter+lemmas", "counts+clean+tfidf", "stems+pca+svd"])
def test_presets_that_contradict_each_other_are_refused(name):
    with pytest.raises(FilterdError, match="both set"):
        load_recipe(name)


@pytest.mark.parametrize("name", ["stems+porter", "porter+stems"])
def test_a_preset_of_one_setting_refines_a_larger_one(name):
    assert load_recipe(name).words.stemmer == "porter"


def test_stop_words_may_be_named_as_in_scikit_learn(tmp_path):
    (tmp_path / "mine.toml").write_text('stop_words = "English"')
    assert load_recipe(str(tmp_path / "mine.toml")).words == load_recipe("stop-words").words


@pytest.mark.parametrize("items", ["a prize", b"\na prize", np.array([["a prize"]])])
def test_a_pipeline_refuses_what_is_no_list_of_texts(items):
    with pytest.raises(ValueError, match="a list of texts"):
        Reader().transform(items)
