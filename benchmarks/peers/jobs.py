"""Each job as a scikit-learn or pandas user would do it: python jobs.py JOB ARGUMENT...

This runs in the peers' own environment, and imports only what the job needs.
"""

import gzip
import json
import os
import pickle
import sys
import time
import warnings
from pathlib import Path

import numpy as np

warnings.simplefilter("ignore")
THREADS = 2


def load(path, wanted=None):
    """Samples × markers with missing values filled, the labels and the marker names."""
    if path.endswith(".bed"):
        from bed_reader import open_bed

        bed = open_bed(path)
        columns = np.flatnonzero(np.isin(bed.sid, wanted)) if wanted else slice(None)
        values, labels, names = (
            bed.read(np.s_[:, columns], num_threads=THREADS),
            bed.fid,
            bed.sid[columns],
        )
        if (given := Path(path).with_name("labels.csv")).exists():
            labels = dict(line.split(",") for line in given.read_text().split())
            labels = np.array([labels[sample] for sample in bed.iid])
        return np.where(np.isnan(values), np.nanmean(values, axis=0), values), labels, names
    return CSV_READERS[os.environ.get("CSV_READER", "loadtxt")](path, wanted)


def _with_loadtxt(path, wanted):
    """Its first two columns are the sample and the label."""
    with (gzip.open if path.endswith(".gz") else open)(path, "rt") as stream:
        names = np.array(stream.readline().strip().split(",")[2:])
        _, labels, rows = zip(*(line.split(",", 2) for line in stream), strict=True)
    columns = np.flatnonzero(np.isin(names, wanted)) if wanted else None
    values = np.loadtxt(rows, delimiter=",", usecols=columns)
    return values, np.array(labels), names[columns] if wanted else names


def _with_polars(path, wanted):
    import polars

    table = polars.read_csv(path, columns=wanted and ["sample", "label", *wanted])
    values = table.drop("sample", "label")
    return values.to_numpy(), table["label"].to_numpy(), values.columns


CSV_READERS = {"loadtxt": _with_loadtxt, "polars": _with_polars}


def listed(path):
    return Path(path).read_text().split()


def read_pandas(path):
    import pandas as pd

    pd.read_csv(path, index_col=0)


def read_polars(path):
    import polars

    polars.read_csv(path)


def read_loadtxt(path):
    with Path(path).open() as stream:
        np.loadtxt(stream, delimiter=",", usecols=range(2, stream.readline().count(",") + 1))


def convert(path, out):
    import polars

    polars.read_csv(path).write_parquet(out)


def ftest(path):
    from sklearn.feature_selection import f_classif

    np.argsort(-f_classif(*load(path)[:2])[0])


def forest(path):
    from sklearn.ensemble import RandomForestClassifier

    values, labels, _ = load(path)
    started = time.perf_counter()
    np.argsort(
        -RandomForestClassifier(500, n_jobs=THREADS).fit(values, labels).feature_importances_
    )
    return time.perf_counter() - started


def pca(path):
    from sklearn.decomposition import PCA

    PCA(4, svd_solver="randomized").fit_transform(load(path)[0])


def tuned_svm(path):
    """Five folds of a grid-searched linear SVM on all markers, from one Gram matrix."""
    from sklearn.model_selection import GridSearchCV, cross_val_score
    from sklearn.svm import SVC

    values, labels, _ = load(path)
    values = (values - values.mean(axis=0)) / (1 if path.endswith(".bed") else values.std(axis=0))
    search = GridSearchCV(SVC(kernel="precomputed", class_weight="balanced"), {"C": [0.01, 0.1, 1]})
    cross_val_score(search, (values @ values.T).astype(float), labels)


def fit(path, markers, out):
    from sklearn.calibration import CalibratedClassifierCV
    from sklearn.linear_model import LogisticRegression

    model = CalibratedClassifierCV(LogisticRegression(), ensemble=False).fit(
        *load(path, listed(markers))[:2]
    )
    Path(out).write_bytes(pickle.dumps(model))


def predict(path, markers, model):
    pickle.loads(Path(model).read_bytes()).predict_proba(load(path, listed(markers))[0])


def _score_svms(chosen, labels, fold_of, settings):
    """One kernel matrix serves every fold and every C."""
    from sklearn.metrics.pairwise import euclidean_distances
    from sklearn.svm import SVC

    if settings["kernel"] == "linear":
        kernels = [chosen @ chosen.T]
    else:
        scaled = euclidean_distances(chosen, squared=True) / chosen.var(axis=0).sum()
        kernels = [np.exp(-factor * scaled) for factor in (0.25, 1)]
    for kernel in kernels:
        for fold in range(fold_of.max() + 1):
            train = fold_of != fold
            known, new = kernel[np.ix_(train, train)], kernel[np.ix_(~train, train)]
            for c in settings["grid"]:
                SVC(kernel="precomputed", C=c).fit(known, labels[train]).predict(new)


def fitness(path, recorded, settings):
    """Seconds per subset, for the subsets and folds that a search used."""
    from sklearn import set_config
    from sklearn.model_selection import PredefinedSplit, cross_val_score
    from sklearn.naive_bayes import CategoricalNB
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.neural_network import MLPClassifier

    set_config(assume_finite=True, skip_parameter_validation=True)

    stored, settings = np.load(recorded), json.loads(settings)
    values, labels, _ = load(path)
    labels = np.unique(labels, return_inverse=True)[1]
    values, fold_of = values[:, stored["candidates"]].astype(float), stored["fold_of"]
    if settings["classifier"] == "ann":
        values = (values - values.mean(axis=0)) / values.std(axis=0)
    started = time.perf_counter()
    for subset in stored["subsets"]:
        chosen = values[:, subset]
        if settings["classifier"] == "svm":
            _score_svms(chosen, labels, fold_of, settings)
            continue
        if settings.get("by_cross_val_score"):
            cross_val_score(KNeighborsClassifier(1), chosen, labels, cv=PredefinedSplit(fold_of))
            continue
        if settings["classifier"] == "bayes":
            chosen = chosen.round()
            models = [CategoricalNB(min_categories=3)]
        elif settings["classifier"] == "knn":
            models = [KNeighborsClassifier(1)]
        else:
            models = [
                MLPClassifier((16,), max_iter=100, learning_rate_init=0.01, n_iter_no_change=100)
            ]
        for model in models:
            for fold in range(fold_of.max() + 1):
                model.fit(chosen[fold_of != fold], labels[fold_of != fold]).predict(
                    chosen[fold_of == fold]
                )
    return (time.perf_counter() - started) / len(stored["subsets"])


def mealpy_bbo(path, recorded):
    """Seconds for one whole search, with the microarray paper's settings."""
    from mealpy import BBO, BinaryVar
    from sklearn.model_selection import cross_val_score
    from sklearn.neighbors import KNeighborsClassifier

    values, labels, _ = load(path)
    values, started = values[:, np.load(recorded)["candidates"]], time.perf_counter()

    def cost(bits):
        return (
            1 - cross_val_score(KNeighborsClassifier(1), values[:, bits >= 1], labels, cv=2).mean()
        )

    problem = {
        "obj_func": cost,
        "bounds": BinaryVar(n_vars=values.shape[1]),
        "minmax": "min",
        "log_to": None,
    }
    BBO.OriginalBBO(epoch=50, pop_size=50, p_m=0.005).solve(problem, seed=0)
    return time.perf_counter() - started


if __name__ == "__main__":
    print(globals()[sys.argv[1]](*sys.argv[2:]))
