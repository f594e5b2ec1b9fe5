"""`ga` and `bbo` beside scikit-learn, on the same subsets, folds and grid; and `panel`.

scikit-learn would take hours over a whole search, so it is timed on a random sample of the
subsets that the search scored, and scaled to their number. Its own start-up is left out.
"""

import json
import shlex
from statistics import geometric_mean
from unittest import mock

import numpy as np

import snpselect
from benchmarks import inputs
from benchmarks.harness import ROOT, row, table, times
from snpselect.kernels.svm import c_grid
from snpselect.report.methods import flags
from snpselect.selection.searches import fitness as choice

PAPERS = {"start": "random", "ties": "smaller"}
SAMPLED = {"bayes": 30, "svm": 6, "knn": 200, "ann": 30}
PLINK_SETS = ("rice_44k", "human_hapmap3", "goat_4breeds")


def genotype_sets(bench):
    stem = bench.work / inputs.genotypes(bench, inputs.GENOTYPES["usual"])
    sets = {"simulated pigs": (f"{stem}.bed", f"{stem}_labels.csv")}
    for name in PLINK_SETS if bench.public else ():
        sets[name] = tuple(
            str(bench.public / "genotypes" / name / file) for file in ("data.bed", "labels.csv")
        )
    return sets


def peer_seconds(bench, search, path, data, cut, settings):
    """By peer; and the number of subsets."""
    subsets, make = [], choice.make_fitness

    def recording(*arguments):
        fitness = make(*arguments)
        return mock.Mock(
            batch=fitness.batch, side_effect=lambda batch: subsets.extend(batch) or fitness(batch)
        )

    with (
        mock.patch.object(choice, "make_fitness", recording),
        mock.patch.object(choice, "assign_folds", wraps=choice.assign_folds) as folds,
    ):
        getattr(snpselect, search)(data, cut, **settings)
    sample = np.random.default_rng(bench.seed).permutation(subsets)[
        : SAMPLED[settings["classifier"]]
    ]
    np.savez(
        bench.work / "subsets.npz",
        subsets=sample,
        candidates=cut.runs[0].markers,
        fold_of=choice.assign_folds(*folds.call_args.args),
    )
    grid = list(map(float, c_grid((), settings.get("kernel", "linear"))))

    def seconds(**more):
        job = ["fitness", path, "subsets.npz", json.dumps(settings | {"grid": grid} | more)]
        return float(bench.peer(shlex.join(job), threads=1, limit=600).printed) * len(subsets)

    peers = {"scikit-learn": seconds()}
    if settings["classifier"] == "knn":
        peers["`cross_val_score`"] = seconds(by_cross_val_score=True)
    return peers, len(subsets)


def time_search(bench, search, name, path, labels, cutoff, settings):
    data = snpselect.read(path, labels=labels)
    cut = snpselect.cutoff(snpselect.rank(data, method="ig"), **cutoff)
    snpselect.save(cut, bench.work / "cut.csv")
    peers, subsets = peer_seconds(bench, search, path, data, cut, settings)
    line = shlex.join(
        [
            search,
            path,
            *["--labels", labels] * bool(labels),
            "--from",
            "cut.csv",
            *flags(settings),
            "-o",
            "found.csv",
        ]
    )
    whole = bench.ours(f"{line} --threads 1").seconds
    setup = f"data, cut = ss.read({path!r}, labels={labels!r}), ss.load('cut.csv')"
    one, two = (
        bench.api(f"ss.{search}(data, cut, threads={threads}, **{settings})", setup, warm=whole < 3)
        for threads in (1, 2)
    )
    if settings["classifier"] == "knn" and settings["runs"] == 1:
        peers["mealpy"] = float(bench.peer(f"mealpy_bbo {path} subsets.npz", threads=1).printed)
    for tool, seconds in peers.items():
        lead = (
            name,
            settings.get("kernel", settings["classifier"]),
            f"{subsets:,}",
            f"{tool}: {seconds:,.1f} s",
        )
        row(
            *lead,
            f"{whole:.3g} s",
            times(seconds / whole),
            f"{one:.3g} s",
            times(seconds / one),
            times(one / two),
        )
    return peers["scikit-learn"] / whole


def searches(bench):
    header = (
        "Set",
        "Fitness",
        "Subsets",
        "Peer",
        "Whole process",
        "Ratio",
        "API",
        "Ratio",
        "Two threads",
    )
    table("`ga` on 328 SNPs, the default grid, one thread", *header)
    for kernel in ("linear", "rbf"):
        settings = {
            "classifier": "svm",
            "kernel": kernel,
            "patience": 0,
            **PAPERS,
        }
        ratios = [
            time_search(bench, "ga", name, *files, {"size": 328}, settings)
            for name, files in genotype_sets(bench).items()
        ]
        row("Geometric mean", kernel, "", "", "", times(geometric_mean(ratios)), "", "", "")

    table("`ga` with its defaults on 328 SNPs, one thread", *header)
    for name, files in genotype_sets(bench).items():
        time_search(
            bench, "ga", name, *files, {"size": 328}, {"classifier": "bayes", "patience": 0}
        )

    table("`bbo` with the paper's settings, one thread", *header)
    sets = {"colon": ROOT / "sample_data/colon.csv.gz"} | (
        {"prostate": bench.public / "expression/prostate/data.csv.gz"} if bench.public else {}
    )
    for classifier, scale in (("knn", "none"), ("ann", "standard")):
        for name, path in sets.items():
            for runs in (1, 10) if classifier == "knn" else (1,):
                settings = {
                    "classifier": classifier,
                    "log": "none",
                    "scale": scale,
                    "runs": runs,
                    "subsample": 1,
                    **PAPERS,
                }
                time_search(
                    bench,
                    "bbo",
                    name + ", ten runs" * (runs > 1),
                    str(path),
                    None,
                    {"method": "nonzero"},
                    settings,
                )

    table(
        "`panel --size 384` beside a 500-tree random forest",
        "Set",
        "Forest, whole process",
        "Ours",
        "Ratio",
        "Forest, fit alone",
        "API",
        "Ratio",
    )
    for name, (path, labels) in genotype_sets(bench).items():
        peer, ours = (
            bench.peer(f"forest {path}"),
            bench.ours(f"panel {path} --labels {labels} --size 384 -o panel.csv"),
        )
        inner = bench.api(
            "data.memo.clear(); ss.panel(data, size=384)",
            f"data = ss.read({path!r}, labels={labels!r})",
        )
        row(
            name,
            f"{peer.seconds:.3g} s",
            f"{ours.seconds:.3g} s",
            times(peer.seconds / ours.seconds),
            f"{float(peer.printed):.3g} s",
            f"{inner:.3g} s",
            times(float(peer.printed) / inner),
        )
