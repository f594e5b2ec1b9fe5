"""Long tasks on a Dask cluster. The rest of a command stays on this machine's threads."""

import logging
import pickle
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from typing import Any, cast

from snpselect.core.context import Context, Task
from snpselect.core.dataset import Dataset
from snpselect.core.messages import SnpselectError, alert, notice
from snpselect.core.settings.execution import LOOPBACK, ExecutionSettings
from snpselect.core.version import code_digest
from snpselect.io.packed_files import Address, UnseenFileError
from snpselect.runtime.native_threads import one_native_thread
from snpselect.runtime.threads import Threads
from snpselect.runtime.tls_errors import keep_tls_errors_apart

_RETRIES = 2
# Workers are looked for ever less often, since many users share Slurm's controller.
_FIRST_PAUSE_SECONDS = 1.0
_LONGEST_PAUSE_SECONDS = 20.0
_NO_DASK = "--scheduler needs Dask. Install snpselect's cluster extra."
_CONFIG = {
    "distributed.scheduler.allowed-failures": 10,
    # Dask always opens an HTTP port. With no routes, and on loopback, it serves nothing.
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
}
# Given the number of workers, says why there are too few, or raises if none will come.
Check = Callable[[int], None]


class Cluster(Threads):
    def __init__(self, threads: int, client: Any, check: Check) -> None:
        super().__init__(threads)
        self.client = client
        self._sent: dict[tuple[int, Address | None], tuple[object, Any]] = {}
        self._unseen: set[Address] = set()
        self._sending = threading.Lock()
        self._check = check
        self._checking = threading.Lock()
        self._pause = _FIRST_PAUSE_SECONDS
        self._next_check = 0.0

    def run[Item, Outcome](
        self, task: Task[Item, Outcome], dataset: Dataset, item: Item, context: Context
    ) -> Outcome:
        order = pickle.dumps(
            (
                task,
                dataset.labels,
                dataset.groups,
                dataset.batches,
                item,
                Context(checkpoints=context.checkpoints, place=context.place),
            )
        )
        address = getattr(dataset.matrix, "address", None)
        if address and address not in self._unseen:
            try:
                return cast(Outcome, self._outcome(self._data(dataset, address), order))
            except UnseenFileError:
                self._unseen.add(address)
                notice(f"A worker can't see {address.path}, so its contents are sent.")
        return cast(Outcome, self._outcome(self._data(dataset, None), order))

    def _outcome(self, data: Any, order: bytes) -> Any:
        from distributed import KilledWorker

        future = self.client.submit(_work, data, order, code_digest(), pure=False, retries=_RETRIES)
        done = threading.Event()
        future.add_done_callback(lambda _: done.set())
        try:
            with self.waiting():
                while not done.wait(_FIRST_PAUSE_SECONDS):
                    self._look_for_workers()
                outcome = future.result()
        except KilledWorker:
            raise SnpselectError(
                "one task kept losing its workers. "
                "Raise --worker-memory or --worker-time, and run again to resume."
            ) from None
        except CancelledError:
            raise SnpselectError(
                "the Dask scheduler was lost, or it cancelled a task. Run again to resume."
            ) from None
        return outcome

    def _look_for_workers(self) -> None:
        """Every waiting thread comes here, and leaves with the error if any has met one."""
        with self._checking:
            if self._failure:
                raise self._failure
            if time.monotonic() < self._next_check:
                return
            try:
                with suppress(OSError):  # A dropped connection is for the tasks to report.
                    self._check(len(self.client.nthreads()))
            except SnpselectError as error:
                self._failure = error
                raise
            self._pause = min(1.5 * self._pause, _LONGEST_PAUSE_SECONDS)
            self._next_check = time.monotonic() + self._pause

    def _data(self, dataset: Dataset, address: Address | None) -> Any:
        """Sent once, as a task: the scheduler can give it to workers that come or come back.

        With an `address`, workers read the genotypes for themselves.
        """
        key = id(dataset.matrix), address
        with self._sending, warnings.catch_warnings(action="ignore"):
            if key not in self._sent:
                matrix: Any = address or dataset.matrix
                payload = pickle.dumps(replace(dataset, matrix=matrix, memo={}, columns={}))
                sent = self.client.submit(pickle.loads, payload, pure=False)
                self._sent[key] = dataset.matrix, sent
            return self._sent[key][1]


def _work(dataset: Dataset, order: bytes, code: str) -> Any:
    if code != code_digest():
        raise SnpselectError(
            "a Dask worker has another version of snpselect. Install the same one everywhere."
        )
    if isinstance(dataset.matrix, Address):
        dataset = replace(dataset, matrix=dataset.matrix.open())
    task, labels, groups, batches, item, context = pickle.loads(order)
    keep_tls_errors_apart()
    with one_native_thread:
        return task(replace(dataset, labels=labels, groups=groups, batches=batches), item, context)


@contextmanager
def dask_client(settings: ExecutionSettings) -> Iterator[tuple[Any, Check]]:
    try:
        import dask
        import distributed  # noqa: F401
    except ImportError:
        raise SnpselectError(_NO_DASK) from None
    keep_tls_errors_apart()
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    with dask.config.set(_CONFIG), ExitStack() as stack:
        try:
            client, check = _connect(settings, stack)
        except SnpselectError:
            raise
        except ImportError:
            raise SnpselectError(_NO_DASK) from None
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise SnpselectError(
                f"--scheduler {settings.scheduler} could not be used: {error}"
            ) from None
        stack.callback(client.close)
        yield client, check


def _connect(settings: ExecutionSettings, stack: ExitStack) -> tuple[Any, Check]:
    from distributed import Client

    def warn_if_idle(workers: int) -> None:
        # No error: a cluster that grows on demand starts this way.
        if not workers:
            alert(f"The scheduler ({settings.scheduler}) has no workers. Waiting for one to join.")

    if settings.scheduler == "slurm":
        from snpselect.runtime.slurm import slurm_cluster

        cluster, watch = slurm_cluster(settings, stack)
        return Client(cluster, set_as_default=False), watch.check
    if settings.scheduler == "local":
        return Client(_local_cluster(settings, stack), set_as_default=False), warn_if_idle
    client = Client(settings.scheduler, security=_security(settings), set_as_default=False)
    return client, warn_if_idle


def _security(settings: ExecutionSettings) -> Any:
    from distributed import Security

    paths = (settings.tls_ca, settings.tls_cert, settings.tls_key)
    if not any(paths):
        return None
    ca, cert, key = (str(path) if path else None for path in paths)
    return Security(
        tls_ca_file=ca, tls_client_cert=cert, tls_client_key=key, require_encryption=True
    )


def _local_cluster(settings: ExecutionSettings, stack: ExitStack) -> Any:
    """With TLS, since loopback is open to every user of a shared node."""
    from distributed import LocalCluster

    return stack.enter_context(
        LocalCluster(
            n_workers=settings.workers,
            threads_per_worker=settings.worker_cores,
            memory_limit=0,
            host=LOOPBACK,
            security=True,
            dashboard_address=None,
            worker_dashboard_address=None,
            silence_logs=logging.CRITICAL,
            scheduler_kwargs={"dashboard": False, "dashboard_address": f"{LOOPBACK}:0"},
        )
    )
