"""Their balanced accuracy on one split: python usual_selectors.py KIND FILE.npz SIZE...

The file holds `train`, `classes`, `test` and `truth`. Prints, as JSON, the figure at each size for
each selector under each classifier.
"""

import json
import sys
import warnings

import abess
import adelie
import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import f_classif
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.svm import SVC

warnings.simplefilter("ignore")
# abess's multinomial takes minutes a size past so many samples × classes. Its least squares on the
# classes' indicators takes over there.
ABESS_MULTINOMIAL_VALUES = 10_000
ABESS_POOL = 3000


class Split:
    """Markers that vary in training, as given and standardised."""

    def __init__(self, stored):
        varies = np.nanstd(stored["train"], axis=0) > 0
        self.train = stored["train"][:, varies]
        self.test = stored["test"][:, varies]
        self.codes, self.classes = np.unique(stored["classes"], return_inverse=True)
        self.members = np.eye(len(self.codes))[self.classes]
        self.weights = self.members @ (1 / self.members.sum(axis=0))
        mean = np.nanmean(self.train, axis=0)
        spread = np.nanstd(self.train, axis=0)
        self.scaled = np.nan_to_num((self.train - mean) / spread)
        self.scaled_test = np.nan_to_num((self.test - mean) / spread)
        self.relevance = np.nan_to_num(f_classif(self.scaled, self.classes)[0])

    def counts(self, markers=slice(None)):
        members = self.members.T.astype(np.float32)
        return np.array([members @ (self.train[:, markers] == dosage) for dosage in range(3)])

    def frequencies(self, markers=slice(None)):
        """With rubias's prior."""
        counts = self.counts(markers)
        return (counts[1] + 2 * counts[2] + 0.5) / (2 * counts.sum(axis=0) + 1)


def heads(order, sizes):
    return [order[:size] for size in sizes]


def gain(split, sizes):
    counts = split.counts()
    joint = counts / counts.sum(axis=(0, 1)) + 1e-12
    terms = joint * np.log(joint / joint.sum(axis=0) / joint.sum(axis=1)[:, None])
    return heads(np.argsort(-terms.sum(axis=(0, 1))), sizes)


def fst(split, sizes):
    frequencies = split.frequencies()
    mean = frequencies.mean(axis=0)
    return heads(np.argsort(-frequencies.var(axis=0) / (mean * (1 - mean))), sizes)


def pairwise_fst(split, sizes):
    frequencies = split.frequencies()
    first, second = (frequencies[side] for side in np.triu_indices(len(frequencies), 1))
    total = first + second
    in_turns = np.argsort(-((first - second) ** 2) / (total * (2 - total)))[:, : max(sizes)]
    return heads(np.array(list(dict.fromkeys(in_turns.T.ravel()))), sizes)


def forest(split, sizes):
    trees = RandomForestClassifier(500, random_state=0, max_samples=min(500, len(split.classes)))
    return heads(np.argsort(-trees.fit(split.scaled, split.classes).feature_importances_), sizes)


def f_test(split, sizes):
    return heads(np.argsort(-split.relevance), sizes)


def mrmr(split, sizes):
    scaled = split.scaled.astype(np.float32)
    redundancy = np.zeros(scaled.shape[1])
    chosen = []
    for _ in range(min(max(sizes), len(redundancy))):
        merit = split.relevance / redundancy if chosen else split.relevance.copy()
        merit[chosen] = -1
        chosen.append(merit.argmax())
        redundancy += np.abs(scaled[:, chosen[-1]] @ scaled / len(scaled)).clip(0.001)
    return heads(np.array(chosen), sizes)


def grouped_net(alpha):
    """The grouped multinomial elastic net, which at 1 is the lasso."""

    def select(split, sizes):
        values = np.asfortranarray(split.scaled, float)
        if len(split.codes) == 2:
            columns = 1
            response = adelie.glm.binomial(split.classes.astype(float), weights=split.weights)
        else:
            columns = len(split.codes)
            response = adelie.glm.multinomial(split.members, weights=split.weights)
        path = adelie.grpnet(
            values,
            response,
            alpha=alpha,
            min_ratio=0.02,
            lmda_path_size=150,
            early_exit=False,
            progress_bar=False,
            tol=1e-5,
            irls_tol=1e-5,
            exit_cond=lambda state: state.betas[-1].nnz >= max(sizes) * columns,
        )
        shape = (values.shape[1], columns)
        norms = np.array([(row.toarray().reshape(shape) ** 2).sum(axis=1) for row in path.betas])
        active = np.count_nonzero(norms, axis=1)
        # The first point with enough markers. Past the path's end, F fills the panel.
        points = [np.argmax(active >= min(size, active.max())) for size in sizes]
        return [
            np.lexsort((-split.relevance, -norms[point]))[:size]
            for point, size in zip(points, sizes, strict=True)
        ]

    return select


def best_subset(split, sizes):
    pool = np.argsort(-split.relevance)[:ABESS_POOL]
    values = split.scaled[:, pool].astype(float)
    chosen = []
    for size in sizes:
        settings = {"support_size": [min(size, len(pool))], "max_iter": 5}
        if split.members.size <= ABESS_MULTINOMIAL_VALUES:
            model = abess.MultinomialRegression(primary_model_fit_epsilon=1e-3, **settings)
            model.fit(values, split.classes)
        else:
            model = abess.MultiTaskRegression(**settings).fit(values, split.members)
        norms = np.abs(model.coef_).sum(axis=1)
        chosen.append(pool[np.argsort(-norms, kind="stable")[:size]])
    return chosen


def bayes(split, markers):
    frequencies = split.frequencies(markers)
    alt = np.nan_to_num(split.test[:, markers])
    ref = np.nan_to_num(2 - split.test[:, markers])
    return (alt @ np.log(frequencies).T + ref @ np.log1p(-frequencies).T).argmax(axis=1)


def learner(model):
    def calls(split, markers):
        model.fit(split.scaled[:, markers], split.classes)
        return model.predict(split.scaled_test[:, markers])

    return calls


def logistic(c):
    return learner(LogisticRegression(C=c, class_weight="balanced", max_iter=200))


SELECTORS = {
    "genotypes": {
        "gain": gain,
        "Fst": fst,
        "pairwise Fst": pairwise_fst,
        "forest": forest,
        "mRMR": mrmr,
        "grouped lasso": grouped_net(1),
        "abess": best_subset,
    },
    "expression": {
        "F-test": f_test,
        "mRMR": mrmr,
        "lasso": grouped_net(1),
        "elastic net 0.5": grouped_net(0.5),
        "elastic net 0.2": grouped_net(0.2),
    },
}
CLASSIFIERS = {
    "genotypes": {
        "bayes": bayes,
        "logistic": logistic(0.03),
        "svm": learner(SVC(class_weight="balanced")),
    },
    "expression": {"logistic": logistic(1), "ridge": logistic(0.1)},
}
# Above this many samples the SVM would take most of the time, so it is left out.
SVM_SAMPLES = 1000

if __name__ == "__main__":
    kind = sys.argv[1]
    stored = np.load(sys.argv[2])
    sizes = [int(size) for size in sys.argv[3:]]
    split = Split(stored)
    figures = {}
    for selector, select in SELECTORS[kind].items():
        panels = select(split, sizes)
        for classifier, calls in CLASSIFIERS[kind].items():
            if classifier != "svm" or len(split.classes) <= SVM_SAMPLES:
                figures[f"{selector}, {classifier}"] = [
                    balanced_accuracy_score(stored["truth"], split.codes[calls(split, markers)])
                    for markers in panels
                ]
    print(json.dumps(figures))
