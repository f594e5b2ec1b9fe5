"""A toy search."""

from functools import partial

from pydantic import Field

from snpselect.runtime.command import Search
from snpselect.selection.searches.settings import SearchSettings


def shake(heat, ranked, density, random):
    return ranked[0] ^ (random.random(ranked.shape) < heat)


class AnnealSettings(SearchSettings):
    heat: float = Field(default=0.1, description="Share of the best subset's bits to flip.")

    def strategy(self):
        from snpselect.selection.searches.search import Strategy

        return Strategy("anneal", 0.5, partial(shake, self.heat))

    def subject(self):
        return f"Shaking at a heat of {self.heat}"


class Anneal(Search):
    """Search DATA by shaking the best subset."""

    settings = AnnealSettings
