"""How often crosses and strangers are assigned as purebreds."""

from collections import defaultdict

import numpy as np
import pandas as pd

import snpselect
from benchmarks.harness import percents, row, table
from benchmarks.herds import herds, parents_of
from benchmarks.inputs import genotypes

KINDS = ("F1", "backcross", "F2", "three-way")
CROSSES_PER_FOLD = 400
STRANGER_SIZE = 192
SHARES = {"pure": 0.7, "F1": 0.09, "backcross": 0.15, "F2": 0.02, "three-way": 0.04}
BANDS = ((0.2, 0.6), (0.6, 0.8), (0.8, 0.95), (0.95, 1))


def fitted(herd, size, aim="label", **settings):
    data = herd.dataset()
    return snpselect.fit(data, snpselect.panel(data, size=size, aim=aim), **settings)


def calls_on(herd, model):
    """With `--cross-prior 0`, and by default."""
    data = herd.dataset()
    plain, calls = (
        snpselect.predict(data, model, check_batch=False, **settings).table.to_pandas()
        for settings in ({"cross_prior": 0}, {})
    )
    return calls.assign(before=plain.status, label=herd.labels)


def held_out_calls(herd, seed, *model_settings, **named):
    random = np.random.default_rng(seed)
    found = defaultdict(list)
    for training, held_out in herd.folds(seed):
        model = fitted(training, *model_settings, **named)
        held_out = held_out.at(model)
        classes = np.array(model.classifier.classes)
        found["pure"].append(calls_on(held_out, model))
        for kind in KINDS:
            sire, dam = parents_of(kind, len(classes), CROSSES_PER_FOLD, random)
            litter = held_out.offspring(sire, dam, random)
            # Each is claimed to be a purebred of its main class.
            claims = classes[(sire + dam).argmax(axis=1)]
            found[kind].append(calls_on(litter._replace(labels=claims), model))
    return {kind: pd.concat(frames) for kind, frames in found.items()}


def assigned(calls):
    before, after = (100 * (calls[key] == "assigned").mean() for key in ("before", "status"))
    return f"{before:.0f} → {after:.1f}"


def crosses(bench):
    sets = herds(bench)
    table(
        "Assigned as purebred (%), with `--cross-prior 0` → by default",
        *("Set", "SNPs", "`--aim`", "Purebreds", "Kept", "Right", *KINDS),
        *("Purebreds called `crossbred` or `unknown`", "F1s called `crossbred`"),
    )
    usual = {}
    for name, herd in sets.items():
        for size, aim in [(size, aim) for size in (192, 384) for aim in ("label", "crosses")]:
            calls = held_out_calls(herd, bench.seed, size, aim)
            usual.setdefault(name, calls)
            pure = calls["pure"]
            called = pure[pure.status == "assigned"]
            kept = len(called) / (pure.before == "assigned").sum()
            wronged = pure.status.isin(["crossbred", "unknown"]).mean()
            row(
                *(name, size, aim, assigned(pure)),
                *percents([kept, (called.call == called.label).mean()]),
                *(assigned(calls[kind]) for kind in KINDS),
                *percents([wronged, (calls["F1"].status == "crossbred").mean()]),
            )
    probabilities_and_verdicts(usual)
    strangers(sets)


def probabilities_and_verdicts(by_set):
    table(
        "Stated → true (%) where 30% of the samples are crosses, and verdicts (%), at 192 SNPs",
        *("Set", *(f"`probability` {low} to {high}" for low, high in BANDS)),
        *("`candidates` hold a purebred's class", "True claims rejected"),
        *("F1s rejected", "Backcrosses rejected"),
    )
    for name, calls in by_set.items():
        mixed = pd.concat(
            frame.assign(weight=SHARES[kind] / len(frame), pure=kind == "pure")
            for kind, frame in calls.items()
        )
        mixed["true"] = mixed.pure & (mixed.best == mixed.label)
        bands = (mixed[mixed.probability.between(*band)] for band in BANDS)
        means = (
            np.average(band[["probability", "true"]].astype(float), 0, band.weight)
            if len(band)
            else ()
            for band in bands
        )
        listed = calls["pure"].dropna(subset="candidates")
        held = np.mean([each.label in each.candidates.split(";") for each in listed.itertuples()])
        rejected = ((calls[kind].verdict == "rejected").mean() for kind in ("pure", *KINDS[:2]))
        row(name, *(" → ".join(percents(pair)) for pair in means), *percents([held, *rejected]))


def many_classes(bench):
    stem = genotypes(bench, (10_000, 5000, 100))
    labels = pd.read_csv(bench.work / f"{stem}_labels.csv")
    labels.groupby("label").head(25).to_csv(bench.work / "known.csv", index=False)
    bench.ours(f"panel {stem}.bed --labels known.csv --size 384 -o many.csv", tries=1)
    bench.ours(f"fit {stem}.bed --labels known.csv --from many.csv -o many.json", tries=1)
    table("10,000 samples, 100 classes, 384 SNPs", "Command", "Whole process", "API")
    setup = f"data = ss.read('{stem}.bed'); model = ss.load('many.json')"
    for command in ("predict", "ancestry"):
        whole = bench.ours(f"{command} {stem}.bed --model many.json -o {command}.csv")
        row(f"`{command}`", whole, f"{bench.api(f'ss.{command}(data, model)', setup):.2g} s")


def strangers(sets):
    table(
        f"Each class left out in turn, {STRANGER_SIZE} SNPs",
        *("Set", "Assigned (%)", "`unknown` (%)", "`crossbred` (%)"),
    )
    for name, herd in sets.items():
        frames = []
        for label in np.unique(herd.labels):
            model = fitted(herd.of(herd.labels != label), STRANGER_SIZE)
            frames.append(calls_on(herd.of(herd.labels == label).at(model), model))
        calls = pd.concat(frames)
        shares = ((calls.status == status).mean() for status in ("unknown", "crossbred"))
        row(name, assigned(calls), *percents(shares))
