"""`pca`: principal components of all markers, beside those of the selected ones."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from snpselect.core.context import Context
from snpselect.core.messages import counted
from snpselect.core.settings.base import Seed
from snpselect.core.settings.values import ScaleSettings
from snpselect.report.grids import Summary
from snpselect.runtime.command import Analysis, Inputs

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from snpselect.core.result import Result


class PcaSettings(ScaleSettings):
    components: int = Field(default=4, ge=2, le=50, description="Principal components to keep.")
    seed: Seed = 0


class Pca(Analysis):
    """Principal components of all markers of DATA, beside those of a selection.

    Every sample takes part, labelled or not.

    \b
    Example:
      snpselect pca herd.bed --labels breeds.csv --from panel.csv -o scores.csv --plot pca.png
    """

    settings = PcaSettings
    kind = "pca"
    plots = True
    by_run = True

    def compute(self, inputs: Inputs, settings: PcaSettings, context: Context) -> Result:
        from snpselect.explore.pca import principal_components

        count = settings.components
        return principal_components(
            inputs.data, inputs.source, settings, count, settings.seed, context
        )

    def summary(self, result: Result) -> Summary:
        return [
            f"{name.capitalize()} ({counted(part['size'], 'marker')}): "
            f"PC1 {part['explained'][0]:.1%}, PC2 {part['explained'][1]:.1%} of the variance."
            for name, part in result.about.items()
        ]

    def plot(self, result: Result) -> Figure:
        from snpselect.report.pca_plot import pca_plot

        return pca_plot(result)
