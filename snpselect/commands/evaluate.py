"""`evaluate`: a selection's accuracy beside its baselines, by class and by size."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from snpselect.core.context import Context
from snpselect.core.messages import counted
from snpselect.core.settings.base import AnyCase, Commas, Share
from snpselect.evaluation.settings import Baseline, ScoringSettings
from snpselect.models.settings import CallSettings
from snpselect.report.challenge_words import challenge_sentences, challenges_table
from snpselect.report.grids import (
    Summary,
    TextTable,
    merges_sentence,
    metrics_table,
    percent,
    target_sentence,
)
from snpselect.report.mixture_words import trial_sentences, trials_table
from snpselect.runtime.command import Analysis, Inputs

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from snpselect.core.result import Result


class EvaluateSettings(CallSettings, ScoringSettings):
    baselines: Annotated[tuple[Baseline, ...], Commas] = Field(
        default=("all", "random", "top"), description="Marker sets to score on the same folds."
    )
    sizes: Annotated[tuple[Annotated[int, Field(ge=1)], ...], Commas] = Field(
        default=(), description="Sizes on the curve of an ordered panel [default: a ladder]."
    )
    target: Share | None = Field(
        default=None, description="Find the smallest size whose lower bound reaches this accuracy."
    )
    target_for: Annotated[Literal["overall", "balanced", "every-class", "parent"], AnyCase] = Field(
        default="overall", description="Which accuracy has to reach the target."
    )
    challenges: bool = Field(
        default=False,
        description="Also try `predict` on crosses and strangers, and `mixture` on known batches.",
    )


class Evaluate(Analysis):
    """Measure how well a selection tells the classes of DATA apart.

    By default its whole recipe is replayed inside each training fold, so that no held-out sample
    helps to choose the markers. Also writes NAME.classes, .confusion, .calls, .stability and,
    for an ordered panel, .curve; and .parents and .parent_confusion or, without parents, .merges.
    --challenges adds .challenges, which is what the panel can rule out under --min-probability,
    --min-call-rate and --cross-prior; and .mixtures, which is how well it estimates proportions.

    \b
    Example:
      snpselect evaluate herd.bed --labels breeds.csv --from panel.csv --target 0.9 -o metrics.csv
    """

    settings = EvaluateSettings
    kind = "metrics"
    companions = (
        *("classes", "confusion", "parents", "parent_confusion", "merges", "calls"),
        *("stability", "curve", "challenges", "mixtures"),
    )
    plots = True
    long = True

    def compute(self, inputs: Inputs, settings: EvaluateSettings, context: Context) -> Result:
        from snpselect.evaluation.evaluate import Curve, measure

        curve = Curve(settings.sizes, settings.target, settings.target_for)
        challenges = settings if settings.challenges else None
        return measure(inputs.data, inputs.source, settings, curve, challenges, context)

    def summary(self, result: Result) -> Summary:
        about = result.about
        parents = f" of {about['parents']} parents" if "parents" in about else ""
        summary: Summary = [
            f"{counted(about['size'], 'marker')}; {about['protocol']} accuracy on "
            f"{counted(about['samples'], 'sample')} in {about['classes']} classes{parents}, with "
            "95% intervals:",
            metrics_table(result.rows()),
        ]
        for row in result.rows(metric="stability")[:1]:
            summary.append(f"Two folds' selections overlap by {row['value']:.0%} (Jaccard).")
        if "curve" in result.extras:
            summary += ["Accuracy by size:", _curve_table(result)]
        if "target" in about:
            summary.append(target_sentence(about["target"]))
        if "merged" in about:
            summary.append(merges_sentence(about["merged"], result.rows("merges")))
        if "challenges" in result.extras:
            rows = result.rows("challenges")
            summary += ["What `predict` would say:", challenges_table(rows)]
            summary += challenge_sentences(rows)
        if "mixtures" in result.extras:
            rows = result.rows("mixtures")
            summary += ["What `mixture` would say:", trials_table(rows), *trial_sentences(rows)]
        return summary

    def plot(self, result: Result) -> Figure:
        from snpselect.report.result_plots import accuracy_plot

        return accuracy_plot(result)


def _curve_table(result: Result) -> TextTable:
    points = result.rows("curve", classifier=result.rows()[0]["classifier"])
    suffixes = {"accuracy": "", "parent_accuracy": ", by parent"}
    value = {
        (row["size"], row["markers"] + suffixes[row["metric"]]): percent(row["value"])
        for row in points
        if row["metric"] in suffixes
    }
    sets = sorted(dict.fromkeys(name for _, name in value), key=lambda name: "," in name)
    sizes = sorted({row["size"] for row in points})
    rows = [[f"{size:,}", *(value[size, name] for name in sets)] for size in sizes]
    return TextTable(["size", *sets], rows)
