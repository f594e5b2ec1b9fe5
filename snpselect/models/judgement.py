"""What a model makes of each sample: the probability of each origin, and how well it fits."""

from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np

from snpselect.core.arrays import Bools, Floats, Ints, joined, softmax, spans
from snpselect.core.context import Context
from snpselect.core.dataset import BLOCK_VALUES
from snpselect.core.parents import Parents
from snpselect.core.reads import PHRED
from snpselect.core.view import View
from snpselect.models.assigner import Assigner
from snpselect.models.calibration import NO_BAR, Calibration
from snpselect.models.low_depth import ClassFit, judge_reads
from snpselect.popgen.origins import Origins
from snpselect.popgen.pedigrees import Pedigrees, in_order, purebreds

if TYPE_CHECKING:
    from snpselect.models.pairs import Pairs

_LEAST_PROBABILITY = 1e-300
# A real cross's fractions stray from its pedigree's, which enough markers will show. So it fits
# a pedigree that leaves no more than this share of its atypicality as a purebred.
_LEFT_UNEXPLAINED = 0.1


class Judgement(NamedTuple):
    # Samples × classes.
    scores: Floats
    if_purebred: Floats
    # Samples × 3: the probabilities of a purebred, a cross and a stranger.
    sorts: Floats
    # The likeliest cross, and the claimed cross's share of the probability of any.
    cross: Pedigrees
    claim_share: Floats
    # Whether it fits its likeliest class, and its likeliest cross.
    fits_class: Bools
    fits_cross: Bools
    call_rate: Floats
    # Samples × parents: the share of the probability of a cross that lies within each.
    within_parents: Floats
    # How its values were taken, as a position in SCALES.
    scale: Ints

    def of_samples(self, rows: Ints | slice) -> Judgement:
        return Judgement._make(field[rows] for field in self)

    def of_parents(self, parents: Parents) -> Floats:
        """Samples × parents: the probability of being wholly of each."""
        return parents.sum(self.probabilities) + self.sorts[:, 1:2] * self.within_parents

    def reweighted(self, factors: Floats) -> Judgement:
        """With each class's odds multiplied by its factor."""
        scores = logs_of(self.if_purebred) + logs_of(factors)
        return self._replace(scores=scores, if_purebred=softmax(scores))

    @property
    def probabilities(self) -> Floats:
        """Samples × classes: of being a purebred of each."""
        return self.if_purebred * self.sorts[:, :1]


def shallow_samples(view: View) -> Bools:
    """By sample: whether its reads leave some genotype in doubt."""
    phred = view.dataset.memo.get(PHRED)
    return view.rows < 0 if phred is None else np.asarray(phred.any(axis=(0, 2))[view.rows])


def call_rates(view: View) -> Floats:
    missing = sum(view.missing(part).sum(axis=0) for part in view.blocks())
    return np.asarray((len(view.markers) - missing) / len(view.markers))


def too_few_calls(call_rate: Floats, min_call_rate: float) -> Bools:
    return np.asarray((call_rate < min_call_rate) | (call_rate == 0))


def judge(
    view: View, model: Assigner, cross_prior: float, claims: Pedigrees | None, context: Context
) -> Judgement:
    """`view` has the model's markers. No sample's judgement depends on the others."""
    crossing = cross_prior > 0 and view.dataset.loci.inherited
    calibration = model.among_purebreds if crossing else model.calibration
    shallow = shallow_samples(view)
    if model.transfer:
        return _by_order(view, model)
    step = (1 if shallow.any() else 8) * BLOCK_VALUES // len(view.markers)
    fits = [
        _class_fit(view.of_rows(view.rows[part]), model, calibration, shallow[part])
        for part in spans(len(view.rows), step)
    ]
    scores, if_purebred, atypicality = joined(fits)
    best = ranked_classes(scores, if_purebred)[:, 0]
    fits_class = atypicality <= np.array(calibration.unknown_above)[best]
    as_pure = _all_purebred(view, model, scores, if_purebred, fits_class)
    if not crossing:
        return as_pure

    def with_crosses(part: slice) -> Judgement:
        own = as_pure.of_samples(part)
        claimed = own.cross if claims is None else claims[part]
        batch = view.of_rows(view.rows[part])
        return _with_crosses(own, batch, model, cross_prior, claimed, atypicality[part])

    return joined(context.map(with_crosses, model.inheritance.blocks(len(best))))


def _all_purebred(
    view: View, model: Assigner, scores: Floats, probabilities: Floats, fits: Bools
) -> Judgement:
    count = len(scores)
    return Judgement(
        scores=scores,
        if_purebred=probabilities,
        sorts=np.tile([1.0, 0, 0], (count, 1)),
        cross=purebreds(ranked_classes(scores, probabilities)[:, 0]),
        claim_share=np.zeros(count),
        fits_class=fits,
        fits_cross=fits,
        call_rate=call_rates(view),
        within_parents=np.zeros((count, len(model.parents.names) if model.parents else 0)),
        scale=np.zeros(count, int),
    )


def _by_order(view: View, model: Assigner) -> Judgement:
    """Its scores are log probabilities, since those of two scales can't be compared."""
    assert model.transfer
    scores, on_scale, at_level, reading = cast("Pairs", model.classifier.engine).read(view)
    at_home = model.calibration.probabilities(scores)
    elsewhere = model.transfer.probabilities(reading, model.class_priors)
    probabilities = np.where(on_scale[:, None], at_home, elsewhere)

    best = scores.argmax(axis=1)
    typical = (
        model.profile.atypicality(view, best) <= np.array(model.calibration.unknown_above)[best]
    )
    any_fits = min(model.calibration.unknown_above) >= NO_BAR
    fits = np.where(on_scale, typical, model.transfer.fits(reading, at_level) | any_fits)
    judgement = _all_purebred(view, model, logs_of(probabilities), probabilities, fits)
    return judgement._replace(scale=np.where(on_scale, 0, model.transfer.scales(reading)))


def logs_of(probabilities: Floats) -> Floats:
    return np.log(probabilities + _LEAST_PROBABILITY)


def ranked_classes(scores: Floats, probabilities: Floats) -> Ints:
    """Samples × classes, the likeliest first."""
    return np.lexsort((-scores, -probabilities))


def _class_fit(batch: View, model: Assigner, calibration: Calibration, shallow: Bools) -> ClassFit:
    scores = model.classifier.scores(batch.dataset, batch.markers, batch.rows)
    atypicality = model.profile.atypicality(batch, scores.argmax(axis=1))
    fit = ClassFit(scores, calibration.probabilities(scores), atypicality)
    if shallow.any():
        by_reads = judge_reads(batch.of_rows(batch.rows[shallow]), model, calibration)
        for whole, part in zip(fit, by_reads, strict=True):
            whole[shallow] = part
    return fit


def _with_crosses(
    as_pure: Judgement,
    batch: View,
    model: Assigner,
    cross_prior: float,
    claims: Pedigrees,
    atypicality: Floats,
) -> Judgement:
    pool = model.inheritance.pool
    genotypes = model.inheritance.genotypes(batch)
    origins = pool.origins(pool.samples(genotypes))
    shares = softmax(min(model.purity.slope, 1) * origins.crosses)
    cross, within_parents = _by_parent(origins, shares, model.parents)

    sorts = model.purity.probabilities(origins.evidence(), cross_prior)
    bars = np.append(model.calibration.unknown_above, -np.inf)

    def fits(pedigrees: Pedigrees, asked: Bools, leeway: float) -> Bools:
        left = pool.misfit(genotypes.of_samples(asked), pedigrees[asked])
        return left <= np.maximum(bars[pedigrees[asked]].max(axis=1), leeway * atypicality[asked])

    # An inbred purebred is atypical of its class, and so is a hybrid within a class of lines.
    fits_class = as_pure.fits_class.copy()
    atypical = ~as_pure.fits_class
    fits_class[atypical] = fits(pool.class_pedigrees[as_pure.cross[:, 0]], atypical, 0)
    fits_cross = np.ones(len(cross), bool)
    may_be_crossed = sorts[:, 0] < 0.5
    fits_cross[may_be_crossed] = fits(cross, may_be_crossed, _LEFT_UNEXPLAINED)

    claim_share = np.zeros(len(cross))
    if len(crossed := np.flatnonzero(np.ptp(claims, axis=1))):
        claimed = in_order(origins.pedigrees[crossed]) == in_order(claims[crossed, None])
        claim_share[crossed] = (shares[crossed] * claimed.all(axis=2)).sum(axis=1)
    return as_pure._replace(
        sorts=sorts,
        cross=cross,
        claim_share=claim_share,
        fits_class=fits_class,
        fits_cross=fits_cross,
        within_parents=within_parents,
    )


def _by_parent(
    origins: Origins, shares: Floats, parents: Parents | None
) -> tuple[Pedigrees, Floats]:
    """The likeliest cross, within a parent or else between two, and `Judgement.within_parents`."""
    samples = np.arange(len(shares))
    if not parents:
        return origins.likeliest_crosses(), np.empty((len(samples), 0))
    count = len(parents.names)
    a, b, c, d = np.moveaxis(np.append(parents.codes, count)[origins.pedigrees], 2, 0)
    homes = np.where((a == b) & (a == c) & (a == d), a, count)
    cells = homes + (count + 1) * samples[:, None]
    sums = np.bincount(cells.ravel(), shares.ravel(), (count + 1) * len(samples))
    by_home = sums.astype(float).reshape(len(samples), -1)
    eligible = (homes == count) == (by_home[:, -1:] >= 0.5)
    likeliest = np.where(eligible, origins.crosses, -np.inf).argmax(axis=1)
    return origins.pedigrees[samples, likeliest], by_home[:, :-1]
