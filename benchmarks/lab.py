"""Reproduce the write-ups on the SMS Spam Collection, and print the tables of docs/lab.md.

python -m benchmarks.lab FOLDER, where FOLDER holds spam.csv and SMSSpamCollection.
"""

import argparse
from pathlib import Path

import numpy as np
from sklearn.model_selection import StratifiedKFold

from filterd.mailboxes.tables import read_table
from filterd.model.verdict import THRESHOLD
from filterd_training.corpus import gather
from filterd_training.lab.candidates import train
from filterd_training.lab.ranking import rank
from filterd_training.lab.recipes import load_recipe
from filterd_training.lab.splits import Split, split_at_random
from filterd_training.lab.trials import Bench, Trial

BUDGET = 0.001
# Ours is the best of these recipes and learners, judged on folds of the training rows.
SHORTLIST = ["default", "binary", "tfidf"], ["svm", "logistic"]


class Study:
    """One table's mail and splits."""

    def __init__(self, examples, jobs):
        self.examples = examples
        self.bench = Bench(examples, jobs=jobs)
        self.spam, self.splits = self.bench.spam, []

    def at_random(self, test_size, seeds):
        self.splits = [split_at_random(self.spam, test_size, seed) for seed in seeds]
        return self

    def ranked(self, recipes, learners, splits=None):
        recipes = [load_recipe(name) for name in recipes]
        trials = self.bench.compare(recipes, learners, splits or self.splits)
        return rank(trials, self.spam, BUDGET, "accuracy")

    def row(self, title, trials):
        named = [
            Trial(load_recipe("default"), "", each.split, None, each.margins) for each in trials
        ]
        [result] = rank(named, self.spam, BUDGET, "accuracy")
        print_row(title, result.figures)

    def candidates(self, recipes, learners):
        print("| candidate | accuracy | spam caught | false positives |\n|---|---|---|---|")
        results = self.ranked(recipes, learners)
        for result in sorted(results, key=lambda each: recipes.index(each.trial.recipe.name)):
            print_row(f"`{result.trial.recipe.name}`, `{result.trial.learner}`", result.figures)

    def default(self):
        """At its own cut, and at the threshold that `fit` sets from the false-positive budget."""
        recipe, own, served = load_recipe("default"), [], []
        for split in self.splits:
            pipeline = train(recipe, "svm", [self.examples[row] for row in sorted(split.train)])
            messages = [self.examples[row].message for row in split.test]
            scores = np.array([pipeline[-1].model.judge(each).score for each in messages])
            own.append(Trial(recipe, "svm", split, None, pipeline.decision_function(messages)))
            served.append(Trial(recipe, "svm", split, None, scores - THRESHOLD))
        self.row("`default`, `svm`", own)
        self.row("the same, at the daemon's threshold", served)

    def ours(self, folds, used):
        trials = []
        for split in self.splits:
            cutter = StratifiedKFold(folds, shuffle=True, random_state=0)
            inner = [
                Split(split.train[seen], split.train[unseen])
                for seen, unseen in cutter.split(split.train, self.spam[split.train])
            ]
            best = self.ranked(*SHORTLIST, inner[:used])[0].trial
            trials += self.bench.compare([best.recipe], [best.learner], [split])
        chosen = sorted({f"`{each.recipe.name}`, `{each.learner}`" for each in trials})
        self.row(f"our best, chosen on training rows ({' or '.join(chosen)})", trials)


def print_row(title, figures):
    def count(part, whole):
        return f"{round(part, 1):,g} of {round(whole, 1):,g}"

    caught = count(figures.spam - figures.false_negatives, figures.spam)
    false_positives = count(figures.false_positives, figures.ham)
    print(f"| {title} | {figures.accuracy:.2%} | {caught} | {false_positives} |", flush=True)


def read(path):
    return gather([], [], [path]).examples


def distinct(folder):
    """As pandas' drop_duplicates would: `fit` also merges texts that differ in white space."""
    path = folder / "spam.csv"
    first = {}
    for example, (_spam, stored) in zip(read(path), read_table(path), strict=True):
        first.setdefault(stored.raw, example)
    return list(first.values())


def gaussian(folder, jobs, _repeats):
    study = Study(read(folder / "spam.csv"), jobs).at_random(0.3, [42])
    study.candidates(["counts+letters"], ["gaussian-nb"])
    study.default()


def network(folder, jobs, repeats):
    study = Study(distinct(folder), jobs).at_random(0.1, range(repeats))
    print(f"{len(study.spam):,} rows.\n")
    study.candidates(["clean+snowball+tfidf"], ["mlp"])
    study.default()
    study.ours(folds=9, used=1)


def forest(folder, jobs, _repeats):
    study = Study(distinct(folder), jobs).at_random(0.2, range(3))
    roots, weights = ("porter", "lemmas"), ("counts", "tfidf")
    study.candidates([f"stop-words+{r}+{w}" for r in roots for w in weights], ["forest"])
    study.default()


def learners(folder, jobs, _repeats):
    study = Study(distinct(folder), jobs).at_random(0.3, [42])
    recipes = ["tfidf", "tfidf+select", "tfidf+pca", "tfidf+select+pca", "default"]
    names = ["tree", "nb", "gaussian-nb", "knn", "forest", "svm", "logistic", "mlp"]
    found = {each.name: f"{each.figures.accuracy:.2%}" for each in study.ranked(recipes, names)}
    print(f"| learner | {' | '.join(f'`{name}`' for name in recipes)} |")
    print("|---" * (len(recipes) + 1) + "|")
    for name in names:
        cells = [found.get(f"{recipe} / {name}", "-") for recipe in recipes]
        print(f"| `{name}` | {' | '.join(cells)} |")


def paper(folder, jobs, _repeats):
    study = Study(read(folder / "SMSSpamCollection"), jobs)
    study.splits = [Split(*np.split(np.arange(len(study.spam)), [int(0.3 * len(study.spam))]))]
    study.candidates(["binary"], ["svm"])
    study.default()
    study.ours(folds=5, used=5)


STUDIES = {study.__name__: study for study in (gaussian, network, forest, learners, paper)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", choices=STUDIES, default=list(STUDIES))
    parser.add_argument("--repeats", type=int, default=10, help="splits for the network")
    parser.add_argument("--jobs", type=int, default=2)
    arguments = parser.parse_args()
    for name in arguments.only:
        print(f"\n## {name}\n")
        STUDIES[name](arguments.folder, arguments.jobs, arguments.repeats)


if __name__ == "__main__":
    main()
