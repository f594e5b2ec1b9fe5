"""A batch's class proportions under a model, and each sample's call given those."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from snpselect.core.arrays import Array, Floats, SampleRows, Texts, texts
from snpselect.core.dataset import Dataset
from snpselect.core.messages import counted, listing, remark
from snpselect.core.parents import Parents
from snpselect.core.sample_columns import in_one_case, rows_by_name
from snpselect.io.labels import column_of
from snpselect.io.tables.column_names import find_column
from snpselect.models.assigner import Assigner
from snpselect.models.calls_table import DECIMALS, parent_columns
from snpselect.models.judgement import Judgement, too_few_calls
from snpselect.models.settings import CallSettings
from snpselect.models.statuses import statuses_of
from snpselect.popgen.mixtures import Mixture, Proportions, estimate_mixture

# The statuses of samples that have no part in the proportions.
APART = ("crossbred", "unknown", "low_call_rate")
_MIXTURE = "mixture"
_ALL = "all"
_FOREIGN_SHARES = np.geomspace(1e-3, 0.999, 100)
# The fall in log-likelihood at the end of a 95% interval.
_PLAUSIBLE_WITHIN = 1.92
_SCHEMA = pa.schema(
    dict.fromkeys(["mixture", "level", "class"], pa.string())
    | dict.fromkeys(["proportion", "low", "high"], pa.float64())
    | dict.fromkeys(["samples", *APART], pa.int64())
)


class Batch(NamedTuple):
    name: str
    rows: SampleRows
    statuses: Array
    # Samples × classes: given the proportions, or zeros for a sample that is counted apart.
    posteriors: Floats
    # None where every sample is.
    mixture: Mixture | None
    # The least share of its samples that are crosses or strangers, found or not.
    foreign: float

    def counts(self) -> dict[str, int]:
        apart = Counter(self.statuses.tolist())
        counts = {status: apart[status] for status in APART}
        return {"samples": len(self.rows) - sum(counts.values()), **counts}


def batches_of(dataset: Dataset, column: str | None) -> dict[str, SampleRows]:
    """Each mixture's samples, in an order that does not depend on the file's."""
    if column is None and find_column(list(dataset.columns), [_MIXTURE]) is None:
        if len(set(dataset.labels) - {""}) > 1:
            remark("All samples are one mixture. For one to a label, add --mixture-column label.")
        return {_ALL: np.argsort(dataset.sample_hashes)}
    names = texts(in_one_case(column_of(dataset, column or _MIXTURE)))
    if len(blank := dataset.samples[names == ""]):
        remark(f"{counted(len(blank), 'sample')} in no mixture ({listing(blank, 3)}): left out.")
    return {name: rows for name, rows in rows_by_name(names, dataset.sample_hashes).items() if name}


def estimate_batch(
    name: str,
    rows: SampleRows,
    judgement: Judgement,
    likelihoods: Floats,
    model: Assigner,
    settings: CallSettings,
    seed: int,
) -> Batch:
    """Both are of these rows. `judgement` is at `settings.cross_prior`, the most it may be."""
    judgement, foreign = _at_own_share(judgement, settings)
    statuses = statuses_of(judgement, model.parents, settings).astype(object)
    counted_in = ~np.isin(statuses, APART)
    posteriors = np.zeros_like(judgement.scores)
    if not counted_in.any():
        return Batch(name, rows, statuses, posteriors, None, foreign)
    levels = levels_of(model.classifier.classes, model.parents)
    mixture = estimate_mixture(likelihoods[counted_in], levels, model.class_sizes, seed)
    posteriors[counted_in] = mixture.posteriors
    sure = {"assigned": mixture.posteriors.max(axis=1) >= settings.min_probability}
    if model.parents:
        of_parents = model.parents.sum(mixture.posteriors)
        sure["assigned_parent"] = of_parents.max(axis=1) >= settings.min_probability
    statuses[counted_in] = np.select(list(sure.values()), list(sure), "uncertain")
    return Batch(name, rows, statuses, posteriors, mixture, foreign)


def levels_of(classes: Sequence[str], parents: Parents | None) -> Parents:
    """Without parents, each class is its own."""
    return parents or Parents(tuple(classes), np.arange(len(classes)))


def _at_own_share(judgement: Judgement, settings: CallSettings) -> tuple[Judgement, float]:
    """With the least share of crosses and strangers that the batch allows as their prior.

    A fixed prior would set true members aside, and mostly those of the classes between others.
    """
    prior = settings.cross_prior
    heard = ~too_few_calls(judgement.call_rate, settings.min_call_rate)
    if not prior or not heard.any():
        return judgement, 0.0
    likelihoods = judgement.sorts / [1 - prior, prior, prior]

    def sorts_at(share: float) -> Floats:
        joint = likelihoods * [1 - share, share, share]
        return np.asarray(joint / joint.sum(axis=1, keepdims=True))

    pure = likelihoods[heard, 0]
    impure = likelihoods[heard, 1:].sum(axis=1)
    fits = np.array([np.log(pure + share * (impure - pure)).sum() for share in _FOREIGN_SHARES])
    share = float(_FOREIGN_SHARES[fits >= fits.max() - _PLAUSIBLE_WITHIN].min())
    sorts = sorts_at(share)
    within = sorts[:, 1] * judgement.within_parents.sum(axis=1)
    foreign = float(1 - (sorts[:, 0] + within)[heard].mean())
    return judgement._replace(sorts=sorts_at(min(share, prior))), foreign


def proportions_table(batches: Sequence[Batch], model: Assigner) -> pa.Table:
    rows = []
    for batch in batches:
        about = {"mixture": batch.name, **batch.counts()}
        rows += [about | row for row in _rows(batch.mixture, model)]
    return pa.Table.from_pylist(rows, _SCHEMA)


def _rows(mixture: Mixture | None, model: Assigner) -> Iterator[dict[str, Any]]:
    levels: dict[str, tuple[Sequence[str], Proportions | None]] = {}
    if model.parents:
        levels["parent"] = model.parents.names, mixture and mixture.parents
    levels["label"] = model.classifier.classes, mixture and mixture.classes
    for level, (names, found) in levels.items():
        figures = np.array(found).T.round(6).tolist() if found else [[None] * 3] * len(names)
        for name, (mean, low, high) in zip(names, figures, strict=True):
            yield {"level": level, "class": name, "proportion": mean, "low": low, "high": high}


def mixture_calls(
    batches: Sequence[Batch], model: Assigner, samples: Texts, call_rate: Floats
) -> pa.Table:
    """In the order of the file."""
    rows = np.concatenate([batch.rows for batch in batches])
    statuses = np.concatenate([batch.statuses for batch in batches])
    posteriors = np.vstack([batch.posteriors for batch in batches])
    names = np.repeat([batch.name for batch in batches], [len(batch.rows) for batch in batches])
    apart = np.isin(statuses, APART)
    best, runner_up = np.array(model.classifier.classes, object)[
        np.argsort(-posteriors, kind="stable")[:, :2].T
    ]
    columns = {
        "sample": pa.array(samples[rows], pa.string()),
        "mixture": pa.array(names, pa.string()),
        "call": pa.array(best, pa.string(), mask=statuses != "assigned"),
        "best": pa.array(best, pa.string(), mask=apart),
        "probability": pa.array(posteriors.max(axis=1).round(DECIMALS), mask=apart),
        "runner_up": pa.array(
            runner_up, pa.string(), mask=np.count_nonzero(posteriors, axis=1) < 2
        ),
        "status": pa.array(statuses, pa.string()),
        "call_rate": call_rate[rows].round(DECIMALS),
    }
    if model.parents:
        columns |= parent_columns(model.parents.sum(posteriors), model.parents, apart)
    return pa.table(columns).take(np.argsort(rows))
