"""What each command on files takes. The command line and YAML configs are both built from this."""

from dataclasses import dataclass
from typing import Literal

from snpselect.settings import analyses, steps
from snpselect.settings.base import Settings


@dataclass(frozen=True)
class Command:
    settings: type[Settings]
    reads_data: bool = True
    # How many selections it starts from.
    sources: Literal["none", "optional", "one", "many"] = "optional"
    plots: bool = False
    # Long enough for checkpoints and clusters.
    long: bool = False
    # Takes --run N.
    by_run: bool = False

    @property
    def searches(self) -> bool:
        return issubclass(self.settings, steps.SearchSettings)


COMMANDS = {
    "convert": Command(Settings, sources="none"),
    "qc": Command(steps.QcSettings, by_run=True),
    "rank": Command(steps.RankSettings, by_run=True),
    "cutoff": Command(steps.CutoffSettings, reads_data=False, sources="one", plots=True),
    "ga": Command(steps.GaSettings, plots=True, long=True, by_run=True),
    "bbo": Command(steps.BboSettings, plots=True, long=True, by_run=True),
    "ffs": Command(steps.FfsSettings, reads_data=False, sources="many", plots=True),
    "panel": Command(steps.PanelSettings, by_run=True),
    "evaluate": Command(analyses.EvaluateSettings, plots=True, long=True),
    "compare": Command(analyses.CompareSettings, sources="many", plots=True, long=True),
    "pca": Command(analyses.PcaSettings, plots=True, by_run=True),
    "fit": Command(analyses.FitSettings, sources="one", long=True, by_run=True),
    "predict": Command(analyses.PredictSettings, sources="none"),
    "export": Command(analyses.ExportSettings, sources="one", by_run=True),
}
