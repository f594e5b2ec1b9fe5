"""Gene signatures in other cohorts, within their own, and among batches."""

from collections import defaultdict
from itertools import combinations, permutations

import numpy as np
from sklearn.feature_selection import f_classif
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import recall_score

import snpselect
from benchmarks.harness import percents, row, table
from snpselect.core.markers import positions_in

STUDIES = ("breast_er", "prostate4", "stemcells")
GENES = 20
# The whole training cohort, and then so many random nine tenths of it.
RESAMPLES = 4
SIZES = (4, 8, 16, 32)
PAIR_CANDIDATES = 1500


def values_of(data):
    values = data.values(slice(None)).T
    return np.where(np.isnan(values), np.nanmean(values, axis=0), values)


def balanced(truth, calls):
    return recall_score(truth, calls, labels=np.unique(truth), average="macro")


def top_scoring_pairs(values, labels):
    """Ten disjoint pairs, for each pair of classes in turn. Returns a function that calls.

    Ties go to the larger gap in ranks, as in Tan et al.'s k-TSP. Each pair's votes are its
    classes' smoothed log frequencies, which is the plain vote for two classes and equal scores.
    """
    genes = np.argsort(-np.nan_to_num(f_classif(values, labels)[0]))[:PAIR_CANDIDATES]
    ranks = values[:, genes].argsort(axis=1).argsort(axis=1)
    names = np.unique(labels)
    higher = np.array(
        [sum(each[:, None] > each for each in ranks[labels == name]) for name in names]
    )
    sizes = np.array([(labels == name).sum() for name in names])[:, None, None]
    gaps = np.array([ranks[labels == name].mean(axis=0) for name in names])
    contests = list(combinations(range(len(names)), 2))
    free = np.ones(len(genes), bool)
    pairs = []
    for turn in range(GENES // 2):
        first, second = contests[turn % len(contests)]
        shift = gaps[first] - gaps[second]
        score = (higher / sizes)[first] - (higher / sizes)[second] + 1e-9 * (shift[:, None] - shift)
        pair = np.unravel_index(np.where(free[:, None] & free, score, -9).argmax(), score.shape)
        free[list(pair)] = False
        pairs.append(pair)
    left, right = np.array(pairs).T
    shares = (higher[:, left, right] + 0.5) / (sizes[:, 0] + 1)

    def call(new):
        up = new[:, genes[left]] > new[:, genes[right]]
        return names[(up @ np.log(shares).T + ~up @ np.log(1 - shares).T).argmax(axis=1)]

    return call


def standardised(values):
    return (values - values.mean(axis=0)) / (values.std(axis=0) + 1e-9)


def only(data, rows):
    return snpselect.dataset(
        data.values(slice(None), rows).T,
        data.labels[rows],
        samples=data.samples[rows],
        markers=data.markers["marker"].to_pylist(),
        kind="expression",
    )


class Methods:
    """All of them, trained on one cohort."""

    def __init__(self, data, seed):
        folds = min(5, data.cohort().sizes.min())
        self.model = snpselect.fit(data, snpselect.panel(data, size=GENES), seed=seed, folds=folds)
        panel = snpselect.panel(data, size=GENES, portable=False)
        self.plain = snpselect.fit(data, panel, classifier="logistic", seed=seed, folds=folds)
        self.genes = panel.single_run().markers
        values = values_of(data)
        self.learner = LogisticRegression(class_weight="balanced", max_iter=1000)
        self.learner.fit(standardised(values[:, self.genes]), data.labels)
        self.pairs = top_scoring_pairs(values, data.labels)

    def calls(self, new):
        """By method: its calls, and which of them it assigned."""
        panel = new.of_markers(positions_in(new.markers, self.model.markers["marker"]))
        results = {
            "Default": snpselect.predict(panel, self.model),
            "`--adjust cohort`": snpselect.predict(panel, self.model, adjust="cohort"),
            "`logistic`, forced": snpselect.predict(new, self.plain, check_batch=False),
        }
        found = {
            name: (np.array(each.table["best"]), np.array(each.table["status"]) == "assigned")
            for name, each in results.items()
        }
        values = values_of(new)
        every = np.ones(len(values), bool)
        found["Ten top-scoring pairs"] = self.pairs(values), every
        by_cohort = self.learner.predict(standardised(values[:, self.genes]))
        return found | {"Each cohort standardised": (by_cohort, every)}


def resampled(data, random):
    yield data
    for _ in range(RESAMPLES):
        members = (np.flatnonzero(data.labels == name) for name in data.cohort().names)
        kept = [random.permutation(each)[: -(-len(each) * 9 // 10)] for each in members]
        yield only(data, np.sort(np.concatenate(kept)))


def lopsided(data, random):
    """Each class of 15 or more, with a ninth as many of the others."""
    for name in data.cohort().names:
        own = np.flatnonzero(data.labels == name)
        others = random.permutation(np.flatnonzero(data.labels != name))[: len(own) // 9]
        if len(own) >= 15:
            yield only(data, np.concatenate([own, others]))


def other_cohorts(bench):
    if not bench.public:
        return
    random = np.random.default_rng(bench.seed)
    header = "Whole cohorts", "Resampled", "Assigned", "Right if assigned", "Nine in ten of a class"
    table("Ordered pairs of cohorts, 20 genes (%)", "Study", "Method", *header)
    for study in STUDIES:
        cohorts = list(map(snpselect.read, sorted((bench.public / "cohorts" / study).glob("*.gz"))))
        trained = [
            [Methods(each, bench.seed) for each in resampled(data, random)] for data in cohorts
        ]
        whole, every, sure, right, skewed = (defaultdict(list) for _ in range(5))
        for source, target in permutations(range(len(cohorts)), 2):
            new = cohorts[target]
            for number, methods in enumerate(trained[source]):
                for name, (calls, assigned) in methods.calls(new).items():
                    every[name].append(balanced(new.labels, calls))
                    whole[name] += every[name][-1:] * (not number)
                    sure[name] += list(assigned)
                    right[name] += list((calls == new.labels)[assigned])
            for part in lopsided(new, random):
                for name, (calls, _) in trained[source][0].calls(part).items():
                    skewed[name].append(np.mean(calls == part.labels))
        for name in every:
            figures = (np.mean(each[name]) for each in (whole, every, sure, right, skewed))
            row(study, name, *percents(figures))


def own_cohort(bench):
    if not bench.public:
        return
    table("Within a cohort (%): default / `logistic` on `--no-portable`", "Set", *SIZES)
    paths = [*sorted(bench.public.glob("expression/*/data.csv.gz"))]
    paths += sorted(bench.public.glob("cohorts/[bp]*/*.csv.gz"))
    found = []
    for path in paths:
        data = snpselect.read(path, min_class_size=5)
        common = {"sizes": SIZES, "baselines": ["none"], "repeats": 10, "seed": bench.seed}
        results = (
            snpselect.evaluate(
                data, snpselect.panel(data, size=max(SIZES), **panel), **more, **common
            )
            for panel, more in (({}, {}), ({"portable": False}, {"classifier": "logistic"}))
        )
        found.append(
            [
                [at["value"] for at in each.rows("curve", metric="balanced_accuracy")]
                for each in results
            ]
        )
        name = path.parent.name if path.name in ("data.csv.gz", "all.csv.gz") else path.name[:-7]
        row(name, *map(" / ".join, zip(*map(percents, found[-1]), strict=True)))
    row("Mean", *map(" / ".join, zip(*map(percents, np.mean(found, axis=0)), strict=True)))


def batches(bench):
    """Real values, with batches that are simulated."""
    if not bench.public:
        return
    random = np.random.default_rng(bench.seed)
    header = "Shuffled labels: ignored", "Allowed for", "True labels: allowed for", "With no batch"
    table("Simulated batches in real data, 20 markers (%)", "Set", "Design", *header)
    genotypes = bench.public / "genotypes" / "human_hapmap3"
    people = snpselect.read(next(genotypes.glob("*.bed")), labels=genotypes / "labels.csv")
    sets = {
        "prostate": snpselect.read(bench.public / "expression" / "prostate" / "data.csv.gz"),
        "HapMap3, LWK and YRI": people.restricted_to(
            np.flatnonzero(np.isin(people.labels, ["LWK", "YRI"]))
        ),
    }
    designs = {
        "Two, 5 to 1": [[5, 1], [1, 5]],
        "Eight, of one class each": [[1, 0]] * 4 + [[0, 1]] * 4,
    }
    for name, data in sets.items():
        values = data.values(slice(None), data.labelled).T.astype(float)
        labels = data.labels[data.labelled]
        if data.kind == "expression":
            values = np.arcsinh(values / 12) / np.log(2)
        for design, counts in designs.items():
            figures = []
            for _ in range(5):
                null = random.permutation(labels)
                figures.append(
                    [
                        _scored(*_shifted(values, null, counts, data.kind, random), ignored=True),
                        _scored(*_shifted(values, null, counts, data.kind, random)),
                        _scored(*_shifted(values, labels, counts, data.kind, random)),
                        _scored(values, labels, None, ignored=True),
                    ]
                )
            row(name, design, *percents(np.mean(figures, axis=0)))


def _shifted(values, labels, counts, kind, random):
    """A batch shifts each gene by its standard deviation, or loses an allele at 2% of the SNPs."""
    shares = np.array(counts) / np.sum(counts, axis=0)
    classes = np.unique(labels, return_inverse=True)[1]
    batch = np.array([random.choice(len(counts), p=shares[:, code]) for code in classes])
    shape = len(counts), values.shape[1]
    if kind == "expression":
        return values + (random.normal(size=shape) * values.std(axis=0))[batch], labels, batch
    return np.where((random.random(shape) < 0.02)[batch] & (values == 1), 0, values), labels, batch


def _scored(values, labels, batch, ignored=False):
    data = snpselect.dataset(values, labels, batches=None if ignored else batch)
    result = snpselect.evaluate(
        data, snpselect.panel(data, size=GENES), sizes=[GENES], baselines=["none"]
    )
    return result.rows(markers="selected", metric="balanced_accuracy")[0]["value"]
