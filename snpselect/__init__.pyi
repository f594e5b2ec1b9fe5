# The public names for type checkers, which can't follow the catalogue.

from collections.abc import Mapping
from typing import Any

from snpselect.api import dataset as dataset
from snpselect.api import load as load
from snpselect.api import plot as plot
from snpselect.api import read as read
from snpselect.api import save as save
from snpselect.commands.ancestry import AncestrySettings as AncestrySettings
from snpselect.commands.bbo import BboSettings as BboSettings
from snpselect.commands.compare import CompareSettings as CompareSettings
from snpselect.commands.convert import convert as convert
from snpselect.commands.cutoff import CutoffSettings as CutoffSettings
from snpselect.commands.export import ExportSettings as ExportSettings
from snpselect.commands.export import export as export
from snpselect.commands.ffs import FfsSettings as FfsSettings
from snpselect.commands.fit import FitSettings as FitSettings
from snpselect.commands.ga import GaSettings as GaSettings
from snpselect.commands.info import info as info
from snpselect.commands.init import init as init
from snpselect.commands.mixture import MixtureSettings as MixtureSettings
from snpselect.commands.panel import PanelSettings as PanelSettings
from snpselect.commands.pca import PcaSettings as PcaSettings
from snpselect.commands.qc import QcSettings as QcSettings
from snpselect.commands.qc import check_samples as check_samples
from snpselect.commands.rank import RankSettings as RankSettings
from snpselect.commands.report import write_report as write_report
from snpselect.commands.run import run as run
from snpselect.core.dataset import Dataset as Dataset
from snpselect.core.messages import Caveat as Caveat
from snpselect.core.messages import SnpselectError as SnpselectError
from snpselect.core.result import Result as Result
from snpselect.core.selection import Selection as Selection
from snpselect.core.selection import marker_list as marker_list
from snpselect.core.settings.inputs import InputSettings as InputSettings
from snpselect.evaluation.settings import EvaluateSettings as EvaluateSettings
from snpselect.models.model import Model as Model
from snpselect.models.settings import PredictSettings as PredictSettings

__version__: str

class _OnData[Settings, Made]:
    def __call__(
        self,
        data: Dataset,
        source: Selection | Settings | None = None,
        settings: Settings | None = None,
        **options: Any,
    ) -> Made: ...

qc: _OnData[QcSettings, Selection]
panel: _OnData[PanelSettings, Selection]
rank: _OnData[RankSettings, Selection]
ga: _OnData[GaSettings, Selection]
bbo: _OnData[BboSettings, Selection]
evaluate: _OnData[EvaluateSettings, Result]
fit: _OnData[FitSettings, Model]
pca: _OnData[PcaSettings, Result]

def cutoff(
    source: Selection, settings: CutoffSettings | None = None, **options: Any
) -> Selection: ...
def ffs(*sources: Selection, settings: FfsSettings | None = None, **options: Any) -> Selection: ...
def compare(
    data: Dataset,
    sources: Mapping[str, Selection],
    settings: CompareSettings | None = None,
    **options: Any,
) -> Result: ...
def predict(
    data: Dataset, model: Model, settings: PredictSettings | None = None, **options: Any
) -> Result: ...
def ancestry(
    data: Dataset, model: Model, settings: AncestrySettings | None = None, **options: Any
) -> Result: ...
def mixture(
    data: Dataset, model: Model, settings: MixtureSettings | None = None, **options: Any
) -> Result: ...
