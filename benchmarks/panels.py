"""`panel` beside the usual selectors, on the same splits of every study."""

import json
import subprocess
import sys
from itertools import chain
from typing import NamedTuple

import numpy as np
import xxhash
from sklearn.metrics import balanced_accuracy_score

import snpselect
from benchmarks import studies
from benchmarks.harness import ROOT, SELECTOR_PYTHON, percents, row, table
from snpselect.core.context import Context
from snpselect.models.settings import ClassifierSettings
from snpselect.models.training import train_classifier

SIZES = {"genotypes": (12, 24, 48, 96, 192, 384), "expression": (4, 8, 16, 32, 64)}
# In seconds, ten times the usual. The lasso sometimes never ends where classes part perfectly.
LIMITS = {"genotypes": 900, "expression": 30}
SELECTORS = ROOT / "benchmarks/peers/usual_selectors.py"
# The studies' values are already transformed.
AS_THEY_ARE = {"normalize": "none", "log": "none"}


class Contest(NamedTuple):
    """Balanced accuracies, as splits × sizes."""

    name: str
    ours: np.ndarray
    # With hindsight: the selector and classifier with the best mean.
    peer_name: str
    peer: np.ndarray

    @property
    def lead(self):
        return np.nanmean(self.ours - self.peer)

    @property
    def noise(self):
        """Two standard errors of the lead, over splits."""
        leads = np.nanmean(self.ours - self.peer, axis=1)
        return 2 * leads.std(ddof=1) / np.sqrt(len(leads))

    @property
    def lead_with_half(self):
        """Each size of ours against the peer's next, which is twice it."""
        return np.nanmean(self.ours[:, :-1] - self.peer[:, 1:])


def sizes_for(kind, split):
    """Short of all markers, where there is nothing to choose."""
    return [size for size in SIZES[kind] if size < split.train.shape[1]]


def peer_figures(bench, kind, split):
    """Peers take up to a minute a split, so their figures are kept beside the inputs."""
    digest = xxhash.xxh3_128(SELECTORS.read_bytes())
    for array in split:
        digest.update(np.ascontiguousarray(array))
    kept = bench.work / f"selectors_{digest.hexdigest()}.json"
    if not kept.exists():
        stored = kept.with_suffix(".npz")
        np.savez(stored, **split._asdict())
        command = [SELECTOR_PYTHON, SELECTORS, kind, stored, *map(str, sizes_for(kind, split))]
        try:
            done = subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=LIMITS[kind])
            kept.write_bytes(done.stdout)
        except subprocess.TimeoutExpired:
            kept.write_text("null")
        stored.unlink()
    return json.loads(kept.read_text())


def our_figures(kind, split):
    sizes = sizes_for(kind, split)
    labels = [*map(str, split.classes), *[""] * len(split.test)]
    data = snpselect.dataset(np.vstack([split.train, split.test]), labels, kind=kind)
    held_out = np.arange(len(split.train), len(labels))
    order = snpselect.panel(data, size=sizes[-1], **AS_THEY_ARE).runs[0].markers
    settings = ClassifierSettings(**AS_THEY_ARE)
    figures = []
    for size in sizes:
        markers = order[:size]
        model = train_classifier(data.loci.default_classifier, data, markers, settings, Context())
        calls = np.array(model.classes, int)[model.scores(data, markers, held_out).argmax(axis=1)]
        figures.append(balanced_accuracy_score(split.truth, calls))
    return figures


def contest(bench, study):
    ours = []
    peers = []
    for split in study.splits():
        if figures := peer_figures(bench, study.kind, split):
            ours.append(our_figures(study.kind, split))
            peers.append(figures)
        else:
            print(f"{study.name}: a peer did not finish, so a split is left out.", file=sys.stderr)
    shared = set.intersection(*map(set, peers))
    by_peer = {name: np.array([each[name] for each in peers]) for name in sorted(shared)}
    best = max(by_peer, key=lambda name: by_peer[name].mean())
    return Contest(study.name, np.array(ours), best, by_peer[best])


def print_contests(bench, title, kind, chosen):
    sizes = SIZES[kind]
    table(title, "Study", *sizes, "Best peer", "Lead", "Noise", "Lead with half the markers")
    contests = []
    for study in chosen:
        each = contest(bench, study)
        contests.append(each)
        both = zip(percents(each.ours.mean(axis=0)), percents(each.peer.mean(axis=0)), strict=True)
        cells = [" / ".join(pair) for pair in both]
        blanks = [""] * (len(sizes) - len(cells))
        leads = percents([each.lead, each.noise, each.lead_with_half])
        row(each.name, *cells, *blanks, each.peer_name, *leads)
    worst = min(contests, key=lambda each: each.lead)
    behind = [each.name for each in contests if each.lead < -each.noise]
    print(
        f"\nMean lead {100 * np.mean([each.lead for each in contests]):.1f}; "
        f"worst {100 * worst.lead:.1f} ({worst.name}). "
        f"A peer is ahead by more than the noise in: {'; '.join(behind) or 'none'}."
    )


def grid(bench):
    pigs = studies.drawn_pigs(bench.public, bench.seed) if bench.public else ()
    chosen = chain(studies.simulations(bench.seed), pigs)
    print_contests(bench, "Simulated genotypes: `panel` / the best peer", "genotypes", chosen)


def panels(bench):
    chosen = studies.genotype_sets(bench.public)
    print_contests(bench, "Genotype sets: `panel` / the best peer", "genotypes", chosen)


def gene_panels(bench):
    chosen = studies.expression_sets(bench.public)
    print_contests(bench, "Expression sets: `panel` / the best peer", "expression", chosen)
