"""Bringing a whole cohort onto the training scale, gene by gene, whatever its mix of classes."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np

from snpselect.core.arrays import Bools, Floats, SampleRows, log_sum_exp, ratio
from snpselect.core.context import Context
from snpselect.core.dataset import Dataset
from snpselect.core.messages import SnpselectError, counted, remark
from snpselect.core.moments import row_means
from snpselect.core.settings.values import TransformSettings
from snpselect.core.view import Transform, View
from snpselect.io.batch_column import NO_BATCHES
from snpselect.loci.expression.cts import DIRECTION, oriented
from snpselect.loci.expression.patterns import (
    direction_and_evidence,
    log_bayes_factors,
    pattern_correlations,
)
from snpselect.loci.expression.profile import ExpressionProfile
from snpselect.models.judgement import Judgement, call_rates, judge, logs_of, too_few_calls
from snpselect.models.model import Model
from snpselect.models.transfer import SCALES

if TYPE_CHECKING:
    from snpselect.models.gene_order import GeneOrder
    from snpselect.models.pairs import Pairs

# With fewer, a gene's mean and spread are too rough to gain from.
FEWEST_IN_A_COHORT = 10
# The mixes that are tried lie this far from the single calls' toward an even one.
_TOWARD_EVEN = np.linspace(0, 1, 11)
# The share of a gene's variance that is put down to the new platform's own noise.
_PLATFORM_NOISE = 0.2
# The classes' shapes hold only roughly in another cohort, so it counts as so many samples.
_SAMPLES_WORTH = 10
# In log-likelihood: what an even mix must gain over that of the single calls.
_COST_OF_EVEN = 2.0
_CORRELATION_PRIOR = 20


class _Cohort(NamedTuple):
    # Genes × samples, each gene with mean 0 and variance 1, rising as the training values do.
    standardised: Floats
    # By class: its share of the calls that the samples get one at a time.
    called: Floats


def cohorts_in(dataset: Dataset) -> dict[str, SampleRows]:
    """Its batches; or else its files, unless some are too small to be a cohort by themselves."""
    if batches := dataset.batch_rows():
        return {f"{dataset.batch_column} {name!r}": rows for name, rows in batches.items()}
    files = dataset.files()
    sizes = np.array([len(file.samples) for file in files])
    everyone = np.arange(sizes.sum())
    if sizes.min() < FEWEST_IN_A_COHORT or dataset.batch_column == NO_BATCHES:
        return {dataset.name: everyone}
    names = (file.name for file in files)
    return dict(zip(names, np.split(everyone, sizes.cumsum()[:-1]), strict=True))


def judge_adjusted(
    view: View,
    model: Model,
    cohorts: Mapping[str, SampleRows],
    prevalence: Floats | None,
    min_call_rate: float,
    context: Context,
) -> Judgement:
    """Each cohort is adjusted by itself, for `prevalence` or else for a mix that is estimated."""
    profile = cast(ExpressionProfile, model.profile)
    sound = ~too_few_calls(call_rates(view), min_call_rate)
    adjusted = np.full((len(view.markers), len(view.rows)), np.nan)
    for name, rows in cohorts.items():
        if sound[rows].sum() < FEWEST_IN_A_COHORT:
            raise SnpselectError(
                f"--adjust cohort needs {FEWEST_IN_A_COHORT} samples, and {name} has "
                f"{counted(int(sound[rows].sum()), 'sample')} with enough values. Leave it out, or "
                "join the batches with --batch-column none."
            )
        cohort = _standardised(view.of_rows(rows), model, sound[rows])
        mix = _likeliest_mix(cohort, model) if prevalence is None else prevalence
        centre, spread = _mixed(profile.means, profile.spread, mix)
        adjusted[:, rows] = centre[:, None] + spread[:, None] * cohort.standardised
        shares = (
            f"{share:.0%} {each}" for each, share in zip(model.classifier.classes, mix, strict=True)
        )
        remark(
            f"The genes of {name} were brought onto the training scale as if it were "
            f"{', '.join(shares)}. So each sample's call depends on the others."
        )
    dataset = replace(view.dataset, matrix=adjusted, memo={DIRECTION: "same"})
    plain = replace(model, classifier=replace(model.classifier, transform=Transform()))
    on_scale = View(dataset, view.markers, view.rows)
    judgement = _with_doubt(judge(on_scale, plain, 0.0, None, context), on_scale, model)
    return judgement._replace(scale=np.full(len(view.rows), SCALES.index("adjusted")))


def _with_doubt(judgement: Judgement, view: View, model: Model) -> Judgement:
    """Adjusting takes out the genes' shifts, but not another lab's patients and tissue."""
    order = _order_of(model)
    if not order or not model.transfer:
        return judgement
    doubtful = model.transfer.other_platform.probabilities(order.read(view).other_platform[:, 0])
    probabilities = (judgement.if_purebred + doubtful) / 2
    # What is still off the training scale is like no class.
    fits = judgement.fits_class & (judgement.scale == SCALES.index("training"))
    return judgement._replace(
        scores=logs_of(probabilities), if_purebred=probabilities, fits_class=fits, fits_cross=fits
    )


def _order_of(model: Model) -> GeneOrder | None:
    return cast("Pairs", model.classifier.engine).order if model.transfer else None


def _standardised(view: View, model: Model, sound: Bools) -> _Cohort:
    means = cast(ExpressionProfile, model.profile).means
    order = _order_of(model)
    plain = replace(view, transform=Transform())
    values, reversed_prior = oriented(plain, bool(order and order.trained_on_cts))
    if order:
        reading = order.read(view)
        direction = reading.direction
        scores: Floats = reading.same_order + reading.other_platform
    else:
        factors = log_bayes_factors(values, pattern_correlations(values, means))
        direction = direction_and_evidence(factors, reversed_prior)[0]
        scores = log_sum_exp(factors.swapaxes(2, 3))
    way = int(direction[sound, 1].mean() > 0.5)
    calls = scores[sound, way].argmax(axis=1)

    logged = _logged(view, values, sound) * (-1 if way else 1)
    centred = logged - row_means(logged[:, sound])[:, None]
    spread = np.sqrt(row_means(centred[:, sound] ** 2))
    # A gene that is constant here says nothing, and one that is missing stays so.
    standardised = ratio(centred, spread[:, None]) + 0 * centred
    return _Cohort(standardised, np.bincount(calls, minlength=len(means)) / len(calls))


def _logged(view: View, values: Floats, sound: Bools) -> Floats:
    """Genes × samples: by library size if all have one, and else logged if they look unlogged."""
    if view.transform.cpm and not np.isnan(view.dataset.library_sizes[view.rows]).any():
        return view.values()
    matrix = view.dataset.values(view.markers)
    matrix[:, view.rows] = values.T
    own = replace(view.dataset, matrix=matrix, memo={})
    settings = TransformSettings(normalize="none")
    transform = own.loci.learn_transform(own, view.rows[sound], settings)
    return View(own, view.markers, view.rows, transform).values()


def _mixed(means: Floats, spread: Floats, mix: Floats) -> tuple[Floats, Floats]:
    """By gene: the mean and standard deviation of training samples in this mix."""
    centre = mix @ means
    return centre, np.sqrt(spread**2 + mix @ (means - centre) ** 2)


def _likeliest_mix(cohort: _Cohort, model: Model) -> Floats:
    """A platform's shifts push single calls toward one class, so the truth may be more even."""
    order = _order_of(model)
    if not order:
        return cohort.called
    profile = cast(ExpressionProfile, model.profile)
    samples = model.class_sizes.sum()
    correlations = order.correlations * samples / (samples + _CORRELATION_PRIOR)
    np.fill_diagonal(correlations, 1)
    values = np.nan_to_num(cohort.standardised[order.genes]).T
    classes = profile.means[:, order.genes], profile.spread[order.genes], correlations
    mixes = [(1 - step) * cohort.called + step / len(cohort.called) for step in _TOWARD_EVEN]
    fits = np.array([_log_likelihood(values, mix, *classes) for mix in mixes])
    return mixes[int((_SAMPLES_WORTH * fits - _COST_OF_EVEN * _TOWARD_EVEN).argmax())]


def _log_likelihood(
    values: Floats, mix: Floats, means: Floats, spread: Floats, correlations: Floats
) -> float:
    """The mean over standardised samples × genes, under normal classes in this mix."""
    centre, total = _mixed(means, spread, mix)
    within = ratio(spread, total)
    covariance = (1 - _PLATFORM_NOISE) * correlations * within * within[:, None]
    strengths, directions = np.linalg.eigh(covariance)
    widths = np.sqrt(np.maximum(strengths, 0) + _PLATFORM_NOISE)
    places = np.sqrt(1 - _PLATFORM_NOISE) * ratio(means - centre, total) @ directions / widths
    points = values @ directions / widths
    squares = (points**2).sum(axis=1)[:, None] - 2 * points @ places.T + (places**2).sum(axis=1)
    return float(log_sum_exp(np.log(mix + 1e-300) - squares / 2).mean() - np.log(widths).sum())
