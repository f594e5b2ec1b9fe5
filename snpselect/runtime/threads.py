"""One budget of threads, shared by maps inside maps."""

import contextvars
import math
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from snpselect.core.context import Workers
from snpselect.runtime.native_threads import usable_cpus

_GRANTS = ("SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE", "NSLOTS", "PBS_NUM_PPN", "LSB_DJOB_NUMPROC")
_JOB_IDS = ("SLURM_JOB_ID", "SLURM_JOBID", "PBS_JOBID", "LSB_JOBID", "SGE_TASK_ID")
_MOST_WAITING = 512


def in_batch_job() -> bool:
    return any(os.environ.get(name) for name in (*_JOB_IDS, *_GRANTS))


def granted_cpus(cgroups: Path = Path("/sys/fs/cgroup")) -> int:
    """The least of what affinity, cgroup quotas and the batch system allow.

    joblib's count sees only the root cgroup, and would add 0.04 s to every command.
    """
    limits = [usable_cpus()]
    grants = [int(value) for name in _GRANTS if (value := os.environ.get(name, "")).isdecimal()]
    limits += grants[:1]
    groups = {Path()}
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            own = Path(line.split(":", 2)[-1].lstrip("/"))
            groups |= {own, *own.parents}
    for group in groups:
        for files in (
            [cgroups / group / "cpu.max"],
            [cgroups / "cpu" / group / f"cpu.cfs_{name}_us" for name in ("quota", "period")],
        ):
            with suppress(OSError, ValueError):
                quota, period = map(int, " ".join(file.read_text() for file in files).split())
                if quota > 0:
                    limits.append(math.ceil(quota / period))
    return max(1, min(limits))


class _Batch:
    """One call of `map`."""

    def __init__(self, function: Callable[[Any], Any], items: list[Any]) -> None:
        self.function = function
        self.items = items
        # So that a caveat reaches the caller's result from any thread.
        self.variables = contextvars.copy_context()
        self.results: list[Any] = [None] * len(items)
        self.claimed = 0
        self.unfinished = len(items)
        self.done = threading.Event()


class Threads(Workers):
    """The caller of `map` works through its items, and any thread that is free joins in.

    So five folds on two threads don't leave one idle: it helps with the last fold's runs, and
    then with the last run's subsets. A thread that must wait lends its place meanwhile.
    """

    def __init__(self, threads: int) -> None:
        self.threads = threads
        self._free = threads - 1
        self._open: list[_Batch] = []
        self._lock = threading.Lock()
        self._pool = ThreadPoolExecutor(threads + _MOST_WAITING)
        self._failure: BaseException | None = None

    def map[Item, Outcome](
        self, function: Callable[[Item], Outcome], items: Iterable[Item]
    ) -> list[Outcome]:
        batch = _Batch(function, list(items))
        if batch.items:
            with self._lock:
                self._open.append(batch)
                self._recruit(len(batch.items) - 1)
            while self._work_on(batch):
                pass
            if not batch.done.is_set():
                with self.waiting():
                    batch.done.wait()
        if self._failure:
            raise self._failure
        return batch.results

    @contextmanager
    def waiting(self) -> Iterator[None]:
        with self._lock:
            self._free += 1
            self._recruit(len(self._open))
        try:
            yield
        finally:
            with self._lock:
                self._free -= 1

    def close(self) -> None:
        """Items not yet begun never will be."""
        with self._lock:
            self._failure = self._failure or CancelledError()
        self._pool.shutdown(wait=False, cancel_futures=True)

    def _recruit(self, most: int) -> None:
        for _ in range(0 if self._failure else min(self._free, most)):
            self._free -= 1
            self._pool.submit(self._help)

    def _help(self) -> None:
        while True:
            with self._lock:
                if self._free < 0 or not self._open:
                    self._free += 1
                    return
                batch = self._open[0]  # The oldest is the outermost, whose items are longest.
            self._work_on(batch)

    def _work_on(self, batch: _Batch) -> bool:
        with self._lock:
            index = batch.claimed
            if index == len(batch.items):
                return False
            batch.claimed += 1
            if batch.claimed == len(batch.items):
                self._open.remove(batch)
        try:
            if not self._failure:
                batch.results[index] = batch.variables.copy().run(
                    batch.function, batch.items[index]
                )
        except Exception as error:
            self._failure = self._failure or error
        with self._lock:
            batch.unfinished -= 1
            if not batch.unfinished:
                batch.done.set()
        return True
