"""Nested accuracy of the default chain, and of the searches beside the greedy panel."""

import numpy as np

import snpselect
from benchmarks import studies
from benchmarks.harness import percents, row, table

SIZES = {"genotypes": (12, 24, 48), "expression": (4, 12, 24)}
# The best so many of the conditional ranking are what a search chooses among.
CANDIDATES = 200
# Small sets are split more often, so that each gives about this many calls.
CALLS = 750


def sets(bench):
    """Those with more markers than a search would choose among."""
    files = studies.genotype_files(bench.public)
    files |= {name: (path, None) for name, path in studies.expression_files(bench.public).items()}
    for name, (path, labels) in files.items():
        data = snpselect.read(path, labels=labels, min_class_size=8)
        if data.n_markers > CANDIDATES:
            yield name, data


def splitting(data):
    return {"repeats": max(1, round(CALLS / len(data.labelled)))}


def default_chain(bench):
    table(
        "The default chain: nested accuracy (%)",
        "Set",
        "Markers",
        "Chain",
        "`random`",
        "`top`",
        "Cut to 96",
        "`panel --size 96`",
    )
    for name, data in sets(bench):
        found = snpselect.ga(data, snpselect.cutoff(snpselect.rank(data, runs=10)))
        recipes = {"chain": snpselect.ffs(found)}
        if data.kind == "genotypes":
            recipes |= {"cut": snpselect.ffs(found, size=96), "panel": snpselect.panel(data)}
        whole = snpselect.evaluate(
            data, recipes.pop("chain"), baselines="random,top", **splitting(data)
        )
        [chain, *baselines] = whole.rows(metric="accuracy")
        figures = [each["value"] for each in (chain, *baselines)]
        if recipes:
            result = snpselect.compare(data, recipes, baselines="none", **splitting(data))
            figures += [result.rows(method=method)[0]["accuracy"] for method in recipes]
        row(name, chain["size"], *percents(figures), *[""] * (5 - len(figures)))


def searches_and_greedy(bench):
    table(
        "Nested balanced accuracy (%) at one size: `panel` / `ga` / `bbo`",
        "Set",
        "12 SNPs or 4 genes",
        "24 SNPs or 12 genes",
        "48 SNPs or 24 genes",
    )
    by_kind = {kind: [] for kind in SIZES}
    for name, data in sets(bench):
        cut = snpselect.cutoff(snpselect.rank(data, method="conditional"), size=CANDIDATES)
        recipes = {}
        for size in SIZES[data.kind]:
            recipes[f"panel {size}"] = snpselect.panel(data, size=size)
            recipes[f"ga {size}"] = snpselect.ga(data, cut, size=size)
            recipes[f"bbo {size}"] = snpselect.bbo(data, cut, size=size)
        classifier = data.loci.default_classifier
        result = snpselect.compare(
            data, recipes, classifier=classifier, baselines="none", **splitting(data)
        )
        figures = [result.rows(method=method)[0]["balanced_accuracy"] for method in recipes]
        by_kind[data.kind].append(np.reshape(figures, (-1, 3)))
        row(name, *(" / ".join(percents(each)) for each in by_kind[data.kind][-1]))
    for kind, figures in by_kind.items():
        means = np.mean(figures, axis=0)
        row(f"Mean, {kind}", *(" / ".join(percents(each)) for each in means))
