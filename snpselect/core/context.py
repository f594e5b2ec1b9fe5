"""What a step is given besides its data: parallel maps, progress and checkpoints."""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, Self

# Named arrays: all that a checkpoint can hold.
State = dict[str, Any]
# Called as task(dataset, item, context). It must pickle, to run on a cluster.
type Task[Item, Outcome] = Callable[[Any, Item, Context], Outcome]


def digest_of(value: object) -> str:
    """A short, stable digest of plain data."""
    text = json.dumps(value, sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:24]


class Workers:
    """Runs work. This one does so in turn; `runtime` has threads and clusters."""

    threads = 1

    def map[Item, Outcome](
        self, function: Callable[[Item], Outcome], items: Iterable[Item]
    ) -> list[Outcome]:
        return [function(item) for item in items]

    def run[Item, Outcome](
        self, task: Task[Item, Outcome], dataset: Any, item: Item, context: Context
    ) -> Outcome:
        return task(dataset, item, context)


class Progress:
    """Shows how far a command has come. This one shows nothing."""

    @contextmanager
    def track(self, description: str, total: float) -> Iterator[None]:
        yield

    def advance(self, amount: float) -> None:
        return None


class _Portion(Progress):
    def __init__(self, whole: Progress, total: float) -> None:
        self.whole = whole
        self.left = total

    def advance(self, amount: float) -> None:
        self.left -= amount
        self.whole.advance(amount)


class Checkpoints:
    """Keeps state between attempts at one job. This one keeps nothing."""

    def load(self, key: str) -> State | None:
        return None

    def save(self, key: str, state: State) -> None:
        return None


@dataclass(frozen=True)
class Context:
    workers: Workers = field(default_factory=Workers)
    progress: Progress = field(default_factory=Progress)
    checkpoints: Checkpoints = field(default_factory=Checkpoints)
    # Where in the job this is (fold, step, run): it keeps checkpoints apart.
    place: tuple[object, ...] = ()
    # Do only the run with this number, as one task of a job array.
    only_run: int | None = None

    def within(self, *names: object) -> Self:
        return replace(self, place=(*self.place, *names))

    def map[Item, Outcome](
        self, function: Callable[[Item], Outcome], items: Iterable[Item]
    ) -> list[Outcome]:
        """Apply `function` on this machine's threads; results keep the items' order."""
        return self.workers.map(function, items)

    def run[Item, Outcome](self, task: Task[Item, Outcome], dataset: Any, item: Item) -> Outcome:
        """Run a long task, on the cluster if there is one."""
        return self.workers.run(task, dataset, item, self)

    @contextmanager
    def portion(self, total: float) -> Iterator[Self]:
        """Work that counts as `total` in the end, however early it stops or wherever it runs."""
        portion = _Portion(self.progress, total)
        yield replace(self, progress=portion)
        portion.advance(portion.left)

    def load(self) -> State | None:
        return self.checkpoints.load(digest_of(self.place))

    def save(self, state: State) -> None:
        self.checkpoints.save(digest_of(self.place), state)

    def remember(self, compute: Callable[[], State]) -> State:
        """The state saved at this place, or else `compute()`, which is then saved."""
        state = self.load()
        if state is None:
            state = compute()
            self.save(state)
        return state
