"""How often crosses and strangers are assigned as purebreds."""

from collections import defaultdict

import numpy as np
import pandas as pd

import snpselect
from benchmarks.harness import percents, row, table
from benchmarks.herds import herds, parents_of

KINDS = ("F1", "backcross", "F2", "three-way")
CROSSES_PER_FOLD = 400
STRANGER_SIZE = 192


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
        found["pure"].append(calls_on(held_out, model))
        for kind in KINDS:
            parents = parents_of(kind, len(model.classifier.classes), CROSSES_PER_FOLD, random)
            found[kind].append(calls_on(held_out.offspring(*parents, random), model))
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
    for name, herd in sets.items():
        for size, aim in [(size, aim) for size in (192, 384) for aim in ("label", "crosses")]:
            calls = held_out_calls(herd, bench.seed, size, aim)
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
