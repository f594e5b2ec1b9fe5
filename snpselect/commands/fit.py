"""`fit`: the final classifier, calibrated on samples that had no part in its markers."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field

from snpselect.core.context import Context
from snpselect.core.messages import SnpselectError, collecting, warn
from snpselect.core.settings.base import AnyCase, Settings
from snpselect.evaluation.settings import FoldSettings
from snpselect.models.settings import USUAL_UNKNOWN_RATE, ClassifierName
from snpselect.runtime.command import Analysis, Inputs, Options

if TYPE_CHECKING:
    from snpselect.core.arrays import MarkerRows
    from snpselect.core.dataset import Dataset
    from snpselect.core.selection import Selection
    from snpselect.models.model import Model


class FitSettings(FoldSettings):
    classifier: ClassifierName | None = Field(
        default=None, description="The classifier [default: the recipe's own, as in evaluate]."
    )
    calibration: Annotated[Literal["replay", "fixed"], AnyCase] = Field(
        default="replay",
        description="Calibrate by replaying the recipe, or quickly on the fixed list.",
    )
    unknown_rate: float = Field(
        default=USUAL_UNKNOWN_RATE,
        ge=0,
        le=0.5,
        description="Share of known classes' samples to call unknown.",
    )
    build: str | None = Field(default=None, description="Genome build of the positions, to record.")


class Fit(Analysis):
    """Train the final classifier on DATA, and save it as JSON.

    Probabilities, and the bar for `unknown`, are calibrated by replaying the selection's recipe,
    on held-out samples and on crosses bred from them. That takes about as long as `evaluate`;
    --calibration fixed skips the replay, and the model says so. Without --from, all markers
    are used.

    \b
    Example:
      snpselect fit herd.bed --labels breeds.csv --from panel.csv -o model.json
    """

    settings = FitSettings
    long = True
    by_run = True

    def compute(self, inputs: Inputs, settings: FitSettings, context: Context) -> Model:
        from snpselect.evaluation.calibrated import calibrated
        from snpselect.evaluation.held_out import score_held_out
        from snpselect.models.model import Facts, Model
        from snpselect.models.training import default_classifier, inherit_settings

        dataset = inputs.data
        with collecting(dataset.caveats) as caveats:
            given = inputs.source and inputs.source.on(dataset.markers, dataset.name)
            selection = given or _all_markers(dataset)
            markers = _panel_of(selection, dataset)
            name = settings.classifier or default_classifier(selection.recipe, dataset)
            settings = inherit_settings(settings, name, selection.recipe)
            replayed = settings.calibration == "replay"
            held_out = score_held_out(dataset, given, name, settings, replayed, context)
            about = Facts.parse(held_out.facts() | _facts(dataset, settings))
            trained = calibrated(
                held_out.dataset,
                markers,
                held_out.arm,
                held_out.trials,
                settings.unknown_rate,
                held_out.exposure.verdict,
                context,
            )
            if trained.classifier.engine.holds_sample_values:
                warn(
                    f"A model for {name} holds training samples' values at the panel's markers. "
                    "Share it only as you would the data."
                )
        return Model.of(dataset, selection, trained, about, caveats.ordered())

    def suffix(self, options: Options) -> str:
        return ".json"

    def files(self, output: Path, settings: Settings) -> list[Path]:
        from snpselect.runtime.storage import model_file

        return [model_file(output)]


def _all_markers(dataset: Dataset) -> Selection:
    import numpy as np

    from snpselect.core.selection import Run, Selection

    everything = np.arange(dataset.n_markers)
    return Selection(dataset.markers, (Run(1, everything, np.full(len(everything), np.nan)),))


def _panel_of(selection: Selection, dataset: Dataset) -> MarkerRows:
    from snpselect.core.limits import MAX_DENSE_VALUES, check_limit

    markers = selection.single_run().markers
    if not len(markers):
        raise SnpselectError(f"{selection.name} has no markers to fit a model on.")
    values = len(markers) * len(dataset.samples)
    what = "values (markers × samples) in a model's panel"
    check_limit(values, MAX_DENSE_VALUES, what, "Give --from a smaller selection.")
    return markers


def _facts(dataset: Dataset, settings: FitSettings) -> dict[str, Any]:
    return {
        "markers_in_data": dataset.n_markers,
        "build": settings.build,
        "settings": settings.model_dump(mode="json", exclude_defaults=True),
    }
