"""A toy ranking."""

from pydantic import Field

from snpselect.core.settings.base import Settings
from snpselect.selection.rankings.ranking import Ranking


class SpreadSettings(Settings):
    power: int = Field(default=1, description="spread: the power of the standard deviation.")


class Spread(Ranking):
    settings = SpreadSettings
    wording = "the spread of their values"

    @staticmethod
    def score(dataset, cohorts, markers, settings, context):
        import numpy as np

        values = (dataset.values(markers, cohort.rows) for cohort in cohorts)
        return [np.nanstd(each, axis=1) ** settings.power for each in values]
