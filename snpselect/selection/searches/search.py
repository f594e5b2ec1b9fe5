"""The loop that `ga` and `bbo` share. They differ only in how a generation breeds the next."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import xxhash

from snpselect.core.arrays import Bools, Floats, Ints, spans
from snpselect.core.context import Context, State
from snpselect.core.dataset import Dataset
from snpselect.core.limits import MAX_DENSE_VALUES, check_limit
from snpselect.core.selection import Run, Selection
from snpselect.selection.runs import RunInput, each_run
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


def search(
    dataset: Dataset,
    upstream: Sequence[Selection],
    settings: SearchSettings,
    strategy: Strategy,
    context: Context,
) -> Selection:
    def one_run(start: RunInput) -> Run:
        if not len(start.candidates):
            return start.finish(np.empty(0, int))
        bits = settings.population * len(start.candidates)
        check_limit(
            bits,
            MAX_DENSE_VALUES // 4,
            "bits (population × candidates)",
            "Use `rank` and `cutoff` first.",
        )
        with context.within(start.number).portion(settings.generations + 1) as here:
            found = here.remember(
                lambda: here.within("search").run(_search, dataset, (start, settings, strategy))
            )
        columns = zip(HISTORY, (int, float, float, int, int), found["history"].T, strict=True)
        history = {name: column.astype(kind).tolist() for name, kind, column in columns}
        return start.finish(found["best"], fitness=history["best_fitness"][-1], history=history)

    return each_run(one_run, dataset, upstream, settings, context)


def pick_bits(population: Bools, rate: float, random: np.random.Generator) -> Ints:
    """Flat positions, each picked with probability `rate`."""
    return random.choice(population.size, random.binomial(population.size, rate), replace=False)


def flip_bits(population: Bools, rate: float, density: float, random: np.random.Generator) -> None:
    """Invert bits. Under a size cap, as few are set as cleared, so that heredity survives."""
    picked = pick_bits(population, rate, random)
    sets = random.random(len(picked)) < density / (1 - density)
    population.flat[picked] = ~population.flat[picked] & sets


def _search(
    dataset: Dataset, task: tuple[RunInput, SearchSettings, Strategy], context: Context
) -> State:
    start, settings, strategy = task
    seed = start.cohort.seed(settings.seed, strategy.name, settings.classifier_name, start.number)
    return _Search(dataset, start, settings, strategy, seed, context).finish()


class _Search:
    """Each generation draws from its own seed, so a resumed search goes the same way."""

    def __init__(
        self,
        dataset: Dataset,
        start: RunInput,
        settings: SearchSettings,
        strategy: Strategy,
        seed: int,
        context: Context,
    ) -> None:
        from snpselect.selection.searches.fitness import make_fitness

        self.settings = settings
        self.strategy = strategy
        self.seed = seed
        self.context = context
        self.fitness = make_fitness(dataset, start.cohort, start.candidates, settings, seed)
        self.bits = len(start.candidates)
        self.cap = settings.max_size or self.bits
        self.density = min(strategy.density, self.cap / self.bits)
        self.lock, self.saved_at = threading.Lock(), time.monotonic()
        if state := context.load():
            self.population = state["population"]
            self.history = state["history"].tolist()
            self.known = dict(
                zip(state["subsets"].tolist(), state["fitness"].tolist(), strict=True)
            )
        else:
            random = np.random.default_rng(seed)
            first = random.random((settings.population, self.bits), np.float32) < self.density
            self.population = self._repaired(first, random)
            self.history = []
            self.known = {}

    def finish(self) -> State:
        settings = self.settings
        self.context.progress.advance(len(self.history))
        while True:
            scores = self._scores()
            sizes = np.count_nonzero(self.population, axis=1)
            order = np.lexsort((sizes, -scores))  # Ties go to the smaller subset.
            generation = len(self.history)
            ranked = self.population[order]
            self.history.append(
                [generation, scores.max(), scores.mean(), sizes[order[0]], len(self.known)]
            )
            if generation == settings.generations or self._stalled():
                return {"best": np.flatnonzero(ranked[0]), "history": np.array(self.history)}
            random = np.random.default_rng([self.seed, generation + 1])
            children = self.strategy.breed(ranked, self.density, random)
            elite = min(settings.elite, len(ranked) - 1)
            children[:elite] = ranked[:elite]
            self.population = self._repaired(children, random)

    def _stalled(self) -> bool:
        wait = self.settings.patience
        return 0 < wait < len(self.history) and self.history[-1][1] <= self.history[-1 - wait][1]

    def _repaired(self, population: Bools, random: np.random.Generator) -> Bools:
        """Every subset gets at least one marker, and at most the cap."""
        sizes = np.count_nonzero(population, axis=1)
        for row in np.flatnonzero(sizes > self.cap):
            chosen = np.flatnonzero(population[row])
            population[row, random.choice(chosen, len(chosen) - self.cap, replace=False)] = False
        empty = np.flatnonzero(sizes == 0)
        population[empty, random.integers(self.bits, size=len(empty))] = True
        return population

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
                "subsets": np.fromiter(self.known, np.uint64),
                "fitness": np.fromiter(self.known.values(), float),
            }
        )
        self.saved_at = time.monotonic()
