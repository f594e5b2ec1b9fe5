"""`evaluate`: a selection's accuracy beside its baselines, by class and by size."""

from __future__ import annotations

from typing import TYPE_CHECKING

from snpselect.core.context import Context
from snpselect.core.messages import counted
from snpselect.evaluation.settings import EvaluateSettings
from snpselect.report.batch_words import batch_clause, batch_summary, is_confounded, no_headline
from snpselect.report.challenge_words import challenge_sentences, challenges_table
from snpselect.report.fault_words import faults_table
from snpselect.report.grids import (
    Summary,
    TextTable,
    merges_sentence,
    metrics_table,
    percent,
    target_sentence,
)
from snpselect.report.mixture_words import trial_sentences, trials_table
from snpselect.report.significance_words import significance_sentences
from snpselect.runtime.command import Analysis, Inputs

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from snpselect.core.result import Result


class Evaluate(Analysis):
    """Measure how well a selection tells the classes of DATA apart.

    By default its whole recipe is replayed inside each training fold, so that no held-out sample
    helps to choose the markers. Also writes NAME.classes, .confusion, .calls, .probabilities,
    .stability and, for an ordered panel, .curve; .parents and .parent_confusion or, without
    parents, .merges; .effects and .heatmap, of genes; and .batches. Where batches follow the
    labels, the accuracy is that which they can't explain. --covariates adds .gain.
    --challenges adds .challenges, which is what the panel can rule out under --min-probability,
    --min-call-rate and --cross-prior; .faults, which is how it bears missing and wrong calls; and
    .mixtures, which is how well it estimates proportions.

    \b
    Example:
      snpselect evaluate herd.bed --labels breeds.csv --from panel.csv --target 0.9 -o metrics.csv
    """

    settings = EvaluateSettings
    kind = "metrics"
    companions = (
        *("classes", "confusion", "parents", "parent_confusion", "merges", "calls"),
        *("probabilities", "stability", "curve", "challenges", "faults", "mixtures"),
        *("batches", "gain", "permutations", "effects", "heatmap"),
    )
    plots = True
    long = True

    def compute(self, inputs: Inputs, settings: EvaluateSettings, context: Context) -> Result:
        from snpselect.evaluation.evaluate import measure

        return measure(inputs.data, inputs.source, settings, context)

    def summary(self, result: Result) -> Summary:
        about = result.about
        parents = f" of {about['parents']} parents" if "parents" in about else ""
        if is_confounded(about):
            return [no_headline(result)]
        summary: Summary = [
            f"{counted(about['size'], 'marker')}; {about['protocol']} accuracy on "
            f"{counted(about['samples'], 'sample')} in {about['classes']} classes{parents}"
            f"{batch_clause(about)}, with 95% intervals:",
            metrics_table(result.rows()),
        ]
        for row in result.rows(metric="stability")[:1]:
            summary.append(f"Two folds' selections overlap by {row['value']:.0%} (Jaccard).")
        summary += [*batch_summary(result), *significance_sentences(result)]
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
        if "faults" in result.extras:
            summary += ["With a poorer assay:", faults_table(result.rows("faults"))]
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
