import tracemalloc

import numpy as np
import pytest
from scipy.sparse import random as sparse_random
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

from filterd import FilterdError
from filterd_training.lab.candidates import Prepared, learn, margins, prepare, train
from filterd_training.lab.embeddings import SentenceEmbedding
from filterd_training.lab.estimators import NearestNeighbours, SparseGaussianNB
from filterd_training.lab.recipes import Training, load_recipe
from filterd_training.lab.steps import Reader
from filterd_training.lab.word2vec import learn_vectors
from filterd_training.learners import LAB_LEARNERS
from tests.lab.texts import examples, make_rows


@pytest.mark.parametrize("recipe", ["counts", "tfidf+svd"])
def test_sparse_gaussian_nb_is_scikit_learns(recipe, mail):
    prepared = prepare(load_recipe(recipe), mail)
    features, spam = prepared.features, prepared.spam
    dense = features.toarray() if recipe == "counts" else features
    ham_side, spam_side = GaussianNB().fit(dense, spam).predict_joint_log_proba(dense).T
    found = SparseGaussianNB().fit(features, spam).decision_function(features)
    np.testing.assert_allclose(found, spam_side - ham_side, rtol=1e-6)


def test_without_ties_the_neighbours_are_scikit_learns():
    features = np.random.default_rng(0).random((200, 8))
    spam = features[:150, 0] > 0.5
    reference = KNeighborsClassifier(metric="cosine", weights=lambda distances: 1 - distances)
    found = NearestNeighbours().fit(features[:150], spam).predict(features[150:])
    assert found.tolist() == reference.fit(features[:150], spam).predict(features[150:]).tolist()


@pytest.mark.parametrize("learner", LAB_LEARNERS)
def test_no_learner_makes_the_matrix_dense(learner):
    rows, columns = 300, 200_000
    features = sparse_random(rows, columns, 5e-5, "csr", random_state=np.random.default_rng(0))
    spam = np.arange(rows) % 2 == 0
    LAB_LEARNERS[learner].build()
    tracemalloc.start()
    try:
        margins(learn(Prepared(load_recipe("tfidf"), [], features, spam), learner), features)
        _now, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < rows * columns * 8 / 10


def test_the_network_learns_from_a_small_table(corpora):
    lines = (corpora("sms") / "sms" / "SMSSpamCollection").read_text("utf-8").split("\n")[:300]
    mail = examples((label == "spam", text) for label, text in (x.split("\t", 1) for x in lines))
    pipeline = train(load_recipe("tfidf"), "mlp", mail[:200])
    assert pipeline.predict([each.message for each in mail[200:] if each.spam]).mean() > 0.4


def test_with_rows_to_spare_the_network_stops_early_on_held_out_ones():
    network = train(load_recipe("tfidf"), "mlp", examples(make_rows(500, seed=3)))[-1]
    assert len(network.validation_scores_) == network.n_iter_ < network.max_iter


def test_an_interrupted_network_does_not_pass_for_trained(mail, monkeypatch):
    def interrupt(*_arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr("sklearn.neural_network.MLPClassifier._backprop", interrupt)
    with pytest.raises(KeyboardInterrupt):
        train(load_recipe("tfidf"), "mlp", mail)


def test_word2vec_learns_the_classes(mail):
    pipeline = train(load_recipe("word2vec"), "logistic", mail[:200])
    assert (
        pipeline.score([each.message for each in mail[200:]], [each.spam for each in mail[200:]])
        > 0.8
    )


@pytest.mark.parametrize("topic_size", [3, 200])
def test_words_that_share_their_company_get_close_vectors(topic_size):
    chance, size = np.random.default_rng(1), 2 * topic_size
    sentences = [chance.integers(0, topic_size, 12) + n % 2 * topic_size for n in range(1000)]
    vectors = learn_vectors(sentences, size)
    assert np.array_equal(vectors, learn_vectors(sentences, size))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    nearest = (vectors @ vectors.T - 2 * np.eye(size)).argmax(1)
    assert np.array_equal(nearest // topic_size, np.arange(size) // topic_size)


def test_sentences_of_like_meaning_lie_close_whatever_shares_their_batch():
    texts = ["You have won a large cash prize", "ok", "Claim your lottery winnings", "word " * 900]
    step = SentenceEmbedding(Training().sentence_model)
    prize, other, winnings, _long = step.transform(Reader().transform(texts))
    assert prize @ winnings > 0.4 > prize @ other
    np.testing.assert_allclose(step.transform(Reader().transform(texts[:1]))[0], prize, atol=1e-5)


def test_a_folder_without_a_sentence_model_is_refused(tmp_path):
    with pytest.raises(FilterdError, match=r"folder that holds onnx/model\.onnx"):
        SentenceEmbedding(str(tmp_path)).transform([])
