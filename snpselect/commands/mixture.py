"""`mixture`: the proportions of a model's classes in batches of new samples."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from snpselect.core.context import Context
from snpselect.core.messages import SnpselectError, collecting, warn
from snpselect.core.settings.base import Seed, Share
from snpselect.models.settings import (
    MIXTURE_MIN_CALL_RATE,
    USUAL_CROSS_PRIOR,
    CallSettings,
    MatchSettings,
)
from snpselect.report.grids import Summary
from snpselect.report.mixture_words import mixture_summary
from snpselect.runtime.command import Analysis, Inputs

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from snpselect.core.result import Result
    from snpselect.models.mixtures import Batch
    from snpselect.models.model import Model

_MOST_MIXTURES = 10_000
# Of a batch, and in samples: so many that fit no class, and were not found, are worth a warning.
_MANY_UNFOUND = 0.1
_FEWEST_UNFOUND = 5
# Below this held-out accuracy, the prior has more say in a class's proportion than its samples.
_WEAK_ACCURACY = 0.5


class MixtureSettings(MatchSettings, CallSettings):
    mixture_column: str | None = Field(
        default=None,
        description="Column of NEW, or of --labels, that names each sample's batch "
        "[default: one named mixture].",
    )
    min_call_rate: Share = Field(
        default=MIXTURE_MIN_CALL_RATE, description="Below this a sample is low_call_rate."
    )
    cross_prior: float = Field(
        default=USUAL_CROSS_PRIOR,
        ge=0,
        lt=1,
        description="The highest share of crosses and strangers to expect in a batch.",
    )
    seed: Seed = 0


class Mixture(Analysis):
    """Estimate what proportion of NEW is of each of a model's classes, and of each parent.

    Each proportion has a 95% interval. Samples that fit no class, or have too few calls, are
    counted apart. Also writes NAME.calls: each sample's call, given its batch's proportions.

    \b
    Example:
      snpselect mixture catch.csv --model model.json --mixture-column week -o stocks.csv
    """

    settings = MixtureSettings
    kind = "mixture"
    companions = ("calls",)
    data_name = "NEW"
    several_files = True
    sources = "none"
    takes_model = True
    plots = True
    wording = (
        "Proportions are of the samples that fit the model's classes, each with a 95% interval. "
        "They are estimated from all samples together, and not by counting calls."
    )

    def compute(self, inputs: Inputs, settings: MixtureSettings, context: Context) -> Result:
        import numpy as np

        from snpselect.core.limits import check_limit
        from snpselect.core.result import Result
        from snpselect.evaluation.external import state_model_doubts, state_own_samples
        from snpselect.models.judgement import judge, too_few_calls
        from snpselect.models.mixtures import (
            batches_of,
            estimate_batch,
            mixture_calls,
            proportions_table,
        )
        from snpselect.models.new_samples import NewSamples

        dataset = inputs.data
        model = inputs.model
        if not dataset.loci.inherited:
            settings = settings.model_copy(update={"cross_prior": 0.0})
        with collecting(dataset.caveats) as caveats:
            members = batches_of(dataset, settings.mixture_column)
            if not members:
                raise SnpselectError(f"{dataset.name}: the column of mixtures is empty.")
            check_limit(len(members), _MOST_MIXTURES, "mixtures", "Is --mixture-column right?")
            new = NewSamples.of(dataset, model, settings, members)
            judgement = judge(new.view, model, settings.cross_prior, None, context)
            failed = too_few_calls(judgement.call_rate, settings.min_call_rate)
            new.require_same_coding(model, judgement.if_purebred.argmax(axis=1), failed)
            state_model_doubts(model)
            state_own_samples(dataset, model, np.concatenate(list(members.values())))
            _state_weak_classes(model)
            dataset.loci.state_transform(model.classifier.transform)

            likelihoods = model.likelihoods(new.view, judgement.scores)

            def estimate(name: str) -> Batch:
                rows = members[name]
                own = judgement.of_samples(rows), likelihoods[rows]
                return estimate_batch(name, rows, *own, model, settings, settings.seed)

            batches = context.map(estimate, members)
            for batch in batches:
                _state_misfits(batch)
        calls = mixture_calls(batches, model, dataset.samples, judgement.call_rate)
        about = {"kind": dataset.kind, "calibration": model.calibration.protocol}
        table = proportions_table(batches, model)
        return Result(self.kind, table, {"calls": calls}, about, caveats.ordered())

    def summary(self, result: Result) -> Summary:
        return mixture_summary(result.rows())

    def plot(self, result: Result) -> Figure:
        from snpselect.report.mixture_plots import mixture_plot

        return mixture_plot(result.rows())


def _state_weak_classes(model: Model) -> None:
    accuracy = model.about.held_out.balanced_accuracy[0]
    if accuracy < _WEAK_ACCURACY:
        advice = "Report the parents." if model.parents else "Give such classes a parent."
        warn(
            f"The model names the class of only {accuracy:.0%} of held-out samples. Classes that "
            f"it confuses share their samples, and their intervals can miss the truth. {advice}"
        )


def _state_misfits(batch: Batch) -> None:
    counts = batch.counts()
    found = counts["crossbred"] + counts["unknown"]
    heard = counts["samples"] + found
    foreign = max(batch.foreign * heard, found)
    if not counts["samples"]:
        warn(f"No sample of mixture {batch.name!r} fits a class and has enough calls.")
    elif foreign >= max(_MANY_UNFOUND * heard, _FEWEST_UNFOUND):
        warn(
            f"Some {foreign / heard:.0%} or more of mixture {batch.name!r} fits no class, and "
            f"{found:,} of its {heard:,} samples could be set apart as such. Any others count for "
            "the nearest classes. Is a stock missing from the model, or are there crosses?"
        )
