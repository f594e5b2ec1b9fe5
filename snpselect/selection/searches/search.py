"""The loop that `ga` and `bbo` share. They differ only in how a generation breeds the next."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import xxhash

from snpselect.core.arrays import Bools, Floats, Ints, spans
from snpselect.core.context import Context, State
from snpselect.core.dataset import Dataset
from snpselect.core.limits import MAX_DENSE_VALUES, check_limit
from snpselect.core.locus_type import ClassSpace
from snpselect.core.messages import warn
from snpselect.core.selection import Run, Selection
from snpselect.core.settings.steps import MAX_PANEL, USUAL_DEPTH
from snpselect.selection.panel.greedy import greedy_order, space_of
from snpselect.selection.runs import RunInput, each_run
from snpselect.selection.searches.margin import Margin
from snpselect.selection.searches.population import (
    Sizes,
    heads,
    random_start,
    ranked_start,
    resized,
)
from snpselect.selection.searches.settings import SearchSettings

HISTORY = ("generation", "best_fitness", "mean_fitness", "size", "evaluations")
_SECONDS_BETWEEN_SAVES = 1.0


@dataclass(frozen=True)
class Strategy:
    name: str
    # The share of bits set in the first generation.
    density: float
    # breed(population sorted best first, density, random) -> as many children. It must pickle.
    breed: Callable[[Bools, float, np.random.Generator], Bools]


class _Task(NamedTuple):
    start: RunInput
    # Whether the candidates come best first.
    ranked: bool
    settings: SearchSettings
    strategy: Strategy


def search(
    dataset: Dataset,
    upstream: Sequence[Selection],
    settings: SearchSettings,
    strategy: Strategy,
    context: Context,
) -> Selection:
    ranked = bool(upstream and upstream[0].recipe and upstream[0].recipe.ordered)

    def one_run(start: RunInput) -> Run:
        if not len(start.candidates):
            return start.finish(np.empty(0, int))
        if settings.size and settings.size > len(start.candidates):
            warn(
                f"There are fewer than {settings.size:,} candidates, so all are kept. Keep more of "
                "the ranking, as with `cutoff --size N`."
            )
        bits = settings.population * len(start.candidates)
        check_limit(
            bits,
            MAX_DENSE_VALUES // 4,
            "bits (population × candidates)",
            "Use `rank` and `cutoff` first.",
        )
        with context.within(start.number).portion(settings.generations + 1) as here:
            task = _Task(start, ranked, settings, strategy)
            found = here.remember(lambda: here.within("search").run(_search, dataset, task))
        columns = zip(HISTORY, (int, float, float, int, int), found["history"].T, strict=True)
        history = {name: column.astype(kind).tolist() for name, kind, column in columns}
        return start.finish(found["best"], fitness=history["best_fitness"][-1], history=history)

    return each_run(one_run, dataset, upstream, settings, context)


def pick_bits(population: Bools, rate: float, random: np.random.Generator) -> Ints:
    """Flat positions, each picked with probability `rate`."""
    return random.choice(population.size, random.binomial(population.size, rate), replace=False)


def flip_bits(population: Bools, rate: float, density: float, random: np.random.Generator) -> None:
    """Invert bits. At any density, as many are set as cleared, so that heredity survives."""
    picked = pick_bits(population, rate, random)
    was_set = population.flat[picked]
    draws = random.random(len(picked))
    population.flat[picked] = np.where(
        was_set, draws * density >= 1 - density, draws * (1 - density) < density
    )


def _search(dataset: Dataset, task: _Task, context: Context) -> State:
    return _Search(dataset, task, context).finish()


class _Search:
    """Each generation draws from its own seed, so a resumed search goes the same way."""

    def __init__(self, dataset: Dataset, task: _Task, context: Context) -> None:
        from snpselect.selection.searches.fitness import make_fitness

        start, self.ranked, settings, self.strategy = task
        self.dataset = dataset
        self.start = start
        self.settings = settings
        self.context = context
        purpose = self.strategy.name, settings.classifier_name, start.number
        self.seed = start.cohort.seed(settings.seed, *purpose)
        self.fitness = make_fitness(dataset, start.cohort, start.candidates, settings, self.seed)
        self.margin = Margin(self.space, start.candidates) if settings.ties == "margin" else None
        self.bits = len(start.candidates)
        most = min(settings.size or settings.max_size or self.bits, self.bits)
        self.sizes = Sizes(most if settings.size else 1, most)
        self.density = most / self.bits
        if not settings.size:
            self.density = min(self.density, self.strategy.density)
        self.lock = threading.Lock()
        self.saved_at = time.monotonic()
        if state := context.load():
            self.population = state["population"]
            self.history = state["history"].tolist()
            self.last_gain = int(state["last_gain"])
            self.known = dict(
                zip(state["subsets"].tolist(), state["fitness"].tolist(), strict=True)
            )
        else:
            random = np.random.default_rng(self.seed)
            self.population = resized(self._first_generation(random), self.sizes, random)
            self.history = []
            self.last_gain = 0
            self.known = {}

    @cached_property
    def space(self) -> ClassSpace:
        return space_of(self.dataset, self.start.cohort, self.settings)

    def _first_generation(self, random: np.random.Generator) -> Bools:
        count = self.settings.population
        if self.settings.start == "random":
            return random_start(count, self.bits, self.density, random)
        order: Ints = np.arange(self.bits)
        seeds = []
        if self.sizes.most < self.bits or not self.ranked:
            greedy = self._greedy_order()
            order = order if self.ranked else greedy
            seeds = [greedy[: self.sizes.most]] if self.ranked else []
        seeds += heads(order, self.sizes)[: max(count // 2, 1)]
        return ranked_start(count, order, self.density, seeds, random)

    def _greedy_order(self) -> Ints:
        """Positions among the candidates."""
        candidates = self.start.candidates
        depth = min(self.settings.size or USUAL_DEPTH, self.sizes.most, MAX_PANEL)
        greedy = greedy_order(self.space, candidates, depth, self.context)
        rows = np.concatenate([greedy.chosen, greedy.others])
        by_row = np.argsort(candidates)
        return by_row[np.searchsorted(candidates, rows, sorter=by_row)]

    def finish(self) -> State:
        settings = self.settings
        self.context.progress.advance(len(self.history))
        while True:
            scores = self._scores()
            sizes = np.count_nonzero(self.population, axis=1)
            ties = -self.margin(self.population) if self.margin else sizes
            order = np.lexsort((sizes, ties, -scores))
            generation = len(self.history)
            # The last generation's best is still the first subset.
            if scores[order[0]] > scores[0] or (self.margin and order[0]):
                self.last_gain = generation
            ranked = self.population[order]
            self.history.append(
                [generation, scores.max(), scores.mean(), sizes[order[0]], len(self.known)]
            )
            stalled = 0 < settings.patience <= generation - self.last_gain
            if generation == settings.generations or stalled or self.sizes.least == self.bits:
                return {"best": np.flatnonzero(ranked[0]), "history": np.array(self.history)}
            random = np.random.default_rng([self.seed, generation + 1])
            children = self.strategy.breed(ranked, self.density, random)
            elite = min(settings.elite, len(ranked) - 1)
            children[:elite] = ranked[:elite]
            self.population = resized(children, self.sizes, random)

    def _scores(self) -> Floats:
        keys = [xxhash.xxh3_64_intdigest(subset.data) for subset in self.population]
        rows = list({key: row for row, key in enumerate(keys) if key not in self.known}.values())

        def score(part: slice) -> None:
            scores = self.fitness(self.population[rows[part]])
            with self.lock:
                self.known.update(
                    zip((keys[row] for row in rows[part]), scores.tolist(), strict=True)
                )
                self.context.progress.advance(len(scores) / len(keys))
                if time.monotonic() - self.saved_at > _SECONDS_BETWEEN_SAVES:
                    self._save()

        self.context.map(score, spans(len(rows), self.fitness.batch))
        self.context.progress.advance(1 - len(rows) / len(keys))
        return np.array([self.known[key] for key in keys])

    def _save(self) -> None:
        self.context.save(
            {
                "population": self.population,
                "history": np.array(self.history),
                "last_gain": np.array(self.last_gain),
                "subsets": np.fromiter(self.known, np.uint64),
                "fitness": np.fromiter(self.known.values(), float),
            }
        )
        self.saved_at = time.monotonic()
