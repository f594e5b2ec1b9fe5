"""Their balanced accuracy by panel size: python usual_selectors.py KIND FILE.npz SEED...

The file holds `values` (samples × markers) and `classes`. Folds are scikit-learn's.
"""

import json
import sys
import warnings
from collections import defaultdict

import numpy as np
import prototype
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import f_classif
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import StratifiedKFold
from sklearn.svm import SVC

warnings.simplefilter("ignore")
SIZES = {"genotypes": (24, 48, 96, 192, 384), "expression": (4, 8, 16, 32)}


def genotype_calls(train, classes, test):
    """For each selector and classifier, a function from a size to the test samples' calls."""
    counts = np.array(
        [np.eye(classes.max() + 1)[classes].T @ (train == dosage) for dosage in range(3)]
    )
    raw = (counts[1] + 2 * counts[2] + 0.25) / (2 * counts.sum(axis=0) + 0.5)
    mean = np.nan_to_num(np.nanmean(train, axis=0))
    train_filled, test_filled = (np.where(np.isnan(each), mean, each) for each in (train, test))
    joint = counts / counts.sum(axis=(0, 1)) + 1e-12
    a, b = np.triu_indices(len(raw), 1)
    in_turns = np.argsort(
        -((raw[a] - raw[b]) ** 2) / ((raw[a] + raw[b]) * (2 - raw[a] - raw[b])), axis=1
    )[:, :384]
    rankings = {
        "gain": np.argsort(
            -(joint * np.log(joint / joint.sum(axis=0) / joint.sum(axis=1)[:, None])).sum(
                axis=(0, 1)
            )
        ),
        "fst": np.argsort(-raw.var(axis=0) / (raw.mean(axis=0) * (1 - raw.mean(axis=0)))),
        "pairwise fst": np.array(list(dict.fromkeys(in_turns.T.ravel()))),
        "forest": np.argsort(
            -RandomForestClassifier(500, n_jobs=2, random_state=0)
            .fit(train_filled, classes)
            .feature_importances_
        ),
    }
    calls = {}
    for name, order in rankings.items():
        calls[f"{name}, bayes"] = lambda size, order=order: prototype.assign(
            test[:, order[:size]], raw[:, order[:size]]
        )
        calls[f"{name}, svm"] = lambda size, order=order: (
            SVC().fit(train_filled[:, order[:size]], classes).predict(test_filled[:, order[:size]])
        )
    chosen, shrunk = (
        prototype.select_panel(train, classes, 384),
        prototype.shrunk_frequencies(train, classes),
    )
    return calls | {
        "prototype": lambda size: prototype.assign(test[:, chosen[:size]], shrunk[:, chosen[:size]])
    }


def expression_calls(train, classes, test):
    mean, spread = np.nanmean(train, axis=0), np.nanstd(train, axis=0) + 1e-12
    train, test = (np.nan_to_num((each - mean) / spread) for each in (train, test))
    relevance, redundancy, mrmr = (
        np.nan_to_num(f_classif(train, classes)[0]),
        np.zeros(train.shape[1]),
        [],
    )
    for _ in range(32):
        merit = relevance / redundancy if mrmr else relevance.copy()
        merit[mrmr] = -1
        mrmr.append(merit.argmax())
        redundancy += np.abs(train[:, mrmr[-1]] @ train / len(train)).clip(0.001)

    def calls(order):
        model = LogisticRegression(class_weight="balanced", max_iter=1000)
        return lambda size: model.fit(train[:, order[:size]], classes).predict(
            test[:, order[:size]]
        )

    return {"F-test": calls(np.argsort(-relevance)), "mRMR": calls(mrmr)}


if __name__ == "__main__":
    kind, stored, scores = sys.argv[1], np.load(sys.argv[2]), defaultdict(list)
    values, classes = stored["values"], stored["classes"]
    for seed in map(int, sys.argv[3:]):
        called = defaultdict(lambda: np.empty((len(SIZES[kind]), len(classes)), int))
        for train, test in StratifiedKFold(5, shuffle=True, random_state=seed).split(
            values, classes
        ):
            methods = (genotype_calls if kind == "genotypes" else expression_calls)(
                values[train], classes[train], values[test]
            )
            for name, call in methods.items():
                called[name][:, test] = [call(size) for size in SIZES[kind]]
        for name, by_size in called.items():
            scores[name].append([balanced_accuracy_score(classes, each) for each in by_size])
    print(json.dumps({name: np.mean(each, axis=0).tolist() for name, each in scores.items()}))
