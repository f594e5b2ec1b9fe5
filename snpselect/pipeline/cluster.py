"""Long tasks on a Dask cluster. The rest of a command stays on this machine's threads."""

import logging
import pickle
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from snpselect.data.dataset import Dataset
from snpselect.messages import SnpselectError, notice
from snpselect.pipeline.threads import Threads
from snpselect.settings.context import Context, Item, Outcome, Task
from snpselect.settings.execution import ExecutionSettings
from snpselect.version import code_digest

_LOOPBACK = "127.0.0.1"
_RETRIES = 2
_CONFIG = {
    "distributed.scheduler.allowed-failures": 10,
    # Dask always opens an HTTP port. With no routes, and on loopback, it serves nothing.
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
}


class Cluster(Threads):
    def __init__(self, threads: int, client: Any) -> None:
        super().__init__(threads)
        self.client = client
        self._sent: dict[int, tuple[object, Any]] = {}
        self._sending = threading.Lock()

    def run(
        self, task: Task[Item, Outcome], dataset: Dataset, item: Item, context: Context
    ) -> Outcome:
        from distributed import KilledWorker

        order = pickle.dumps(
            (
                task,
                dataset.labels,
                dataset.groups,
                item,
                Context(checkpoints=context.checkpoints, place=context.place),
            )
        )
        future = self.client.submit(
            _work, self._data(dataset), order, code_digest(), pure=False, retries=_RETRIES
        )
        try:
            with self.waiting():
                outcome: Outcome = future.result()
        except KilledWorker:
            raise SnpselectError(
                "one task kept losing its workers. "
                "Raise --worker-memory or --worker-time, and run again to resume."
            ) from None
        return outcome

    def _data(self, dataset: Dataset) -> Any:
        """Sent once, as a task: the scheduler can give it to workers that come or come back."""
        with self._sending, warnings.catch_warnings(action="ignore"):
            if id(dataset.matrix) not in self._sent:
                payload = pickle.dumps(replace(dataset, memo={}, columns={}))
                self._sent[id(dataset.matrix)] = (
                    dataset.matrix,
                    self.client.submit(pickle.loads, payload, pure=False),
                )
            return self._sent[id(dataset.matrix)][1]


def _work(dataset: Dataset, order: bytes, code: str) -> Any:
    from threadpoolctl import threadpool_limits

    if code != code_digest():
        raise SnpselectError(
            "a Dask worker has another version of snpselect. Install the same one everywhere."
        )
    task, labels, groups, item, context = pickle.loads(order)
    threadpool_limits(1)
    return task(replace(dataset, labels=labels, groups=groups), item, context)


@contextmanager
def dask_client(settings: ExecutionSettings) -> Iterator[Any]:
    try:
        import dask
        from distributed import Client, Security
    except ImportError:
        raise SnpselectError("--scheduler needs Dask. Install snpselect's cluster extra.") from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    with dask.config.set(_CONFIG), ExitStack() as stack:
        try:
            if settings.scheduler in ("local", "slurm"):
                start = _local_cluster if settings.scheduler == "local" else _slurm_cluster
                client = Client(start(settings, stack), set_as_default=False)
            else:
                files = [
                    str(path) if path else None
                    for path in (settings.tls_ca, settings.tls_cert, settings.tls_key)
                ]
                security = (
                    Security(
                        tls_ca_file=files[0],
                        tls_client_cert=files[1],
                        tls_client_key=files[2],
                        require_encryption=True,
                    )
                    if any(files)
                    else None
                )
                client = Client(settings.scheduler, security=security, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise SnpselectError(
                f"--scheduler {settings.scheduler} could not be used: {error}"
            ) from None
        stack.callback(client.close)
        yield client


def _local_cluster(settings: ExecutionSettings, stack: ExitStack) -> Any:
    """With TLS, since loopback is open to every user of a shared node."""
    from distributed import LocalCluster

    return stack.enter_context(
        LocalCluster(
            n_workers=settings.workers,
            threads_per_worker=settings.worker_cores,
            memory_limit=0,
            host=_LOOPBACK,
            security=True,
            dashboard_address=None,
            worker_dashboard_address=None,
            silence_logs=logging.CRITICAL,
            scheduler_kwargs={"dashboard": False, "dashboard_address": f"{_LOOPBACK}:0"},
        )
    )


def _slurm_cluster(settings: ExecutionSettings, stack: ExitStack) -> Any:
    import shlex
    import shutil
    import tempfile

    from dask_jobqueue import SLURMCluster

    if not shutil.which("sbatch"):
        raise FileNotFoundError("sbatch is not on the PATH.")
    # Workers read their one-off TLS keys from here, so it is private and on the shared disk.
    private = stack.enter_context(
        tempfile.TemporaryDirectory(
            prefix=".snpselect-dask-", dir=Path.cwd(), ignore_cleanup_errors=True
        )
    )
    host = {"host": f"tls://{settings.scheduler_host}:0"} if settings.scheduler_host else {}
    own_host = ["--host", _LOOPBACK] if settings.scheduler_host == _LOOPBACK else []
    cluster = stack.enter_context(
        SLURMCluster(
            cores=settings.worker_cores,
            processes=1,
            memory=settings.worker_memory,
            walltime=settings.worker_time,
            queue=settings.partition,
            account=settings.account,
            job_name="snpselect",
            python=shlex.quote(sys.executable),
            security=True,
            shared_temp_directory=private,
            log_directory=private,
            silence_logs="critical",
            worker_extra_args=[
                "--no-dashboard",
                "--dashboard-address",
                f"{_LOOPBACK}:0",
                *own_host,
            ],
            scheduler_options={"dashboard": False, "dashboard_address": f"{_LOOPBACK}:0", **host},
        )
    )
    # Unlike a fixed size, this replaces a job that dies or runs out of time.
    cluster.adapt(minimum_jobs=settings.workers, maximum_jobs=settings.workers)
    notice(f"Asked Slurm for {settings.workers} workers; tasks start as they do.")
    return cluster
