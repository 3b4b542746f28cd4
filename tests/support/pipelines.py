"""The default features with scikit-learn's own learners, to hold ours against."""

from sklearn.pipeline import Pipeline

from filterd_training.learners import LEARNERS
from filterd_training.pipeline import BlockTfidf, Extractor


def make_pipeline(recipe, learner):
    steps = Extractor(recipe), BlockTfidf(recipe), LEARNERS[learner].build()
    return Pipeline(list(zip(("extract", "tfidf", "learn"), steps, strict=True)))
