"""Baselines with many alleles and parents, and mixtures, beside rubias."""

from dataclasses import replace

import numpy as np
import pandas as pd

import snpselect
from benchmarks.harness import percents, row, table
from benchmarks.peers import rubias_model
from snpselect.core.arrays import softmax
from snpselect.core.locus_type import with_genotypes

# Accuracy by class and by parent, from runs of rubias 0.4.0.
RUBIAS = {
    "chinook_gsi": "65.6 / 87.6",
    "chinook_microhap": "82.3 / 98.5",
    "alewife_msat": "24.6 / 80.7",
    "cattle_microbov_msat": "95.7 / 100.0",
    "human_ehgdp_msat": "",
}
PANEL_SIZES = {"chinook_microhap": (24, 48, 96), "cattle_microbov_msat": (8, 15)}
# Of the Dirichlets that true proportions are drawn from: among parents, and within each.
CONCENTRATIONS = {"even": (1.5, 1.5), "sparse": (0.2, 0.5)}
SPLITS, MIXTURES_PER_SPLIT = 4, 15
HELD_OUT = 0.4
LARGE_SHARE = 0.02


def baseline(bench, name):
    folder = bench.public / "genotypes" / name
    if name == "chinook_gsi":
        return snpselect.read(folder / "data.csv")
    return snpselect.read(folder / "data.csv.gz", labels=folder / "labels.csv")


def both(values):
    return " / ".join(percents(values))


def stocks(bench):
    if not bench.public:
        return
    left_out(bench)
    real_catches(bench)
    held_out_mixtures(bench)
    panels(bench)


def left_out(bench):
    title = "Leave-one-out accuracy (%), by class / by parent"
    table(title, "Set", "Samples × loci", "Classes", "`--protocol loo`", "rubias", "Its model")
    for name, reported in RUBIAS.items():
        data = baseline(bench, name)
        cohort = data.cohort()
        parents = data.parents_of(cohort)
        result = snpselect.evaluate(data, protocol="loo", seed=bench.seed)
        ours = [result.rows(metric=key)[0]["value"] for key in ("accuracy", "parent_accuracy")]
        pairs = data.allele_pairs(slice(None), cohort.rows)
        chances = softmax(rubias_model.log_likelihoods(pairs, cohort.classes, pairs, True))
        peer = [
            np.mean(chances.argmax(axis=1) == cohort.classes),
            np.mean(parents.sum(chances).argmax(axis=1) == parents.codes[cohort.classes]),
        ]
        classes = f"{len(cohort.names)} in {len(parents.names)}"
        row(name, f"{len(cohort):,} × {data.n_markers}", classes, both(ours), reported, both(peer))


def real_catches(bench):
    folder = bench.public / "genotypes" / "chinook_mix"
    model = snpselect.fit(baseline(bench, "chinook_gsi"), seed=bench.seed)
    catch = snpselect.read(folder / "data.csv", labels=folder / "mixtures.csv", model=model)
    ours = pd.DataFrame(snpselect.mixture(catch, model, seed=bench.seed).rows(level="parent"))
    found = ours.merge(
        pd.read_csv(folder / "rubias_estimates.csv"),
        left_on=["mixture", "class"],
        right_on=["mixture_collection", "repunit"],
    )
    large = found[found["mean"] > LARGE_SHARE]
    widths = (large.high - large.low) / (large.hi - large.lo)
    header = ("Proportions", "Largest difference", "Intervals' width over its, for shares over 2%")
    table("chinook_mix beside a run of rubias", *header)
    difference = (found.proportion - found["mean"]).abs().max()
    row(len(found), f"{difference:.4f}", f"{widths.min():.2f} to {widths.max():.2f}")


def held_out_mixtures(bench):
    table(
        "Mixtures of held-out samples (%): rubias's model → `mixture`",
        *("Set", "Truth", "Misplaced, by class", "By parent", "Held, by class", "By parent"),
    )
    for name in list(RUBIAS)[:4]:
        data = baseline(bench, name)
        random = np.random.default_rng(bench.seed)
        splits = [_split(data, random) for _ in range(SPLITS)]
        for kind, concentrations in CONCENTRATIONS.items():
            trials = [_trials(data, *split, concentrations, random) for split in splits]
            # Mixtures × methods × levels × (misplaced, shares held, shares).
            means = np.concatenate(trials).mean(axis=0)
            figures = np.hstack([means[:, :, 0], means[:, :, 1] / means[:, :, 2]])
            row(name, kind, *(" → ".join(percents(pair)) for pair in figures.T))


def _split(data, random):
    """A model, each class's held-out rows, and all rows' likelihoods under rubias's model."""
    cohort = data.cohort()
    members = (cohort.rows[cohort.classes == code] for code in range(len(cohort.names)))
    held_out = [random.permutation(own)[: max(1, int(HELD_OUT * len(own)))] for own in members]
    training = data.cohort(np.setdiff1d(cohort.rows, np.concatenate(held_out)))
    pairs = data.allele_pairs(slice(None), np.arange(len(data.samples)))
    logs = rubias_model.log_likelihoods(pairs[training.rows], training.classes, pairs)
    return snpselect.fit(data.restricted_to(training.rows)), held_out, softmax(logs)


def _trials(data, model, held_out, likelihoods, concentrations, random):
    parents = model.parents
    available = np.array([len(own) for own in held_out])
    found = []
    for seed in range(MIXTURES_PER_SPLIT):
        among = random.dirichlet(np.full(len(parents.names), concentrations[0]))
        within = random.gamma(concentrations[1], size=len(available)) + 1e-12
        truth = (among / parents.sum(within))[parents.codes] * within
        # As many as the held-out samples allow, since one that is drawn twice says nothing new.
        size = int(np.clip((available / np.maximum(truth, 1e-9)).min(), 40, 300))
        counts = random.multinomial(size, truth)
        rows = np.concatenate(
            list(map(np.resize, map(random.permutation, held_out), counts, strict=True))
        )
        draws = rubias_model.draws_of_proportions(likelihoods[rows], seed)
        peer = [
            (each.mean(axis=0), *np.quantile(each, [0.025, 0.975], axis=0))
            for each in (draws, parents.sum(draws))
        ]
        result = snpselect.mixture(_batch(data, rows), model, check_batch=False)
        ours = [
            pd.DataFrame(result.rows(level=level))[["proportion", "low", "high"]].T.to_numpy()
            for level in ("label", "parent")
        ]
        found.append(
            [list(map(_errors, (truth, among), each, strict=True)) for each in (peer, ours)]
        )
    return found


def _batch(data, rows):
    blank = np.full(len(rows), "", object)
    samples = np.array([f"new{at}" for at in range(len(rows))], object)
    empty = replace(data, samples=samples, labels=blank, groups=blank, columns={}, parents={})
    return with_genotypes(empty, data.markers, data.genotypes(slice(None), rows))


def _errors(truth, estimate):
    mean, low, high = estimate
    large = truth > LARGE_SHARE
    held = (low <= truth) & (truth <= high)
    return np.abs(mean - truth).sum() / 2, held[large].sum(), large.sum()


def panels(bench):
    table(
        "Nested accuracy of panels (%), by class / by parent",
        *("Set", "Loci", "`panel`", "`--aim parent`", "Best by Fst", "Best by informativeness"),
    )
    for name, sizes in PANEL_SIZES.items():
        data = baseline(bench, name)
        selections = [snpselect.panel(data, size=sizes[-1], aim=aim) for aim in ("label", "parent")]
        selections += [
            snpselect.cutoff(snpselect.rank(data, method=method), size=sizes[-1])
            for method in ("fst", "informativeness")
        ]
        results = [
            snpselect.evaluate(
                data, each, sizes=sizes, repeats=10, baselines="none", seed=bench.seed
            )
            for each in selections
        ]
        for size in sizes:
            row(name, f"{size} of {data.n_markers}", *(_at_size(each, size) for each in results))


def _at_size(result, size):
    metrics = ("accuracy", "parent_accuracy")
    return both(result.rows("curve", size=size, metric=key)[0]["value"] for key in metrics)


def stock_speed(bench):
    if not bench.public:
        return
    chinook = bench.public / "genotypes" / "chinook_gsi" / "data.csv"
    catch = bench.public / "genotypes" / "chinook_mix" / "data.csv"
    batches = catch.with_name("mixtures.csv")
    bench.ours(f"fit {chinook} -o chinook.json", tries=1)
    jobs = {
        "`evaluate --protocol loo` on chinook_gsi": (
            f"evaluate {chinook} --protocol loo -o loo.csv",
            f"ss.evaluate(ss.read('{chinook}'), protocol='loo', threads=1)",
        ),
        "`mixture` on chinook_mix": (
            f"mixture {catch} --labels {batches} --model chinook.json -o stocks.csv",
            f"model = ss.load('chinook.json'); "
            f"ss.mixture(ss.read('{catch}', labels='{batches}', model=model), model, threads=1)",
        ),
    }
    table("On one thread", "Job", "Whole process", "API")
    for job, (line, call) in jobs.items():
        row(job, bench.ours(f"{line} --threads 1", threads=1), f"{bench.api(call):.3g} s")
