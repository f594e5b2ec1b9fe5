"""Small SNP and gene panels that tell classes apart, with an accuracy you can trust.

A function per command is here; scikit-learn classes are in `snpselect.estimators`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from snpselect.core.messages import SnpselectError as SnpselectError
from snpselect.core.version import VERSION

__version__ = VERSION

# For type checkers, which don't follow the catalogue.
if TYPE_CHECKING:
    from snpselect.api import *  # noqa: F403
    from snpselect.commands.bbo import BboSettings as BboSettings
    from snpselect.commands.compare import CompareSettings as CompareSettings
    from snpselect.commands.cutoff import CutoffSettings as CutoffSettings
    from snpselect.commands.evaluate import EvaluateSettings as EvaluateSettings
    from snpselect.commands.export import ExportSettings as ExportSettings
    from snpselect.commands.ffs import FfsSettings as FfsSettings
    from snpselect.commands.fit import FitSettings as FitSettings
    from snpselect.commands.ga import GaSettings as GaSettings
    from snpselect.commands.panel import PanelSettings as PanelSettings
    from snpselect.commands.pca import PcaSettings as PcaSettings
    from snpselect.commands.predict import PredictSettings as PredictSettings
    from snpselect.commands.qc import QcSettings as QcSettings
    from snpselect.commands.rank import RankSettings as RankSettings


# The command line imports this package too, and can't wait for numpy to print its help.
def __getattr__(name: str) -> Any:
    public = import_module("snpselect.api").PUBLIC
    if name == "__all__":
        return sorted([*public, "SnpselectError"])
    if name in public:
        return public[name]
    raise AttributeError(f"module 'snpselect' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __getattr__("__all__")
