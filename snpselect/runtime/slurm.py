"""Dask workers as Slurm jobs, each of which reports to a `SlurmWatch`."""

import asyncio
import shlex
import shutil
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from dask_jobqueue.slurm import SLURMCluster, SLURMJob
from distributed import SchedulerPlugin, Security, Status

from snpselect.core.messages import notice
from snpselect.core.settings.execution import LOOPBACK, ExecutionSettings, megabytes_in
from snpselect.runtime.slurm_watch import JOB_NAME, SlurmWatch, WorkerJob


class _Job(SLURMJob):
    """Keeps sbatch's refusal, which Dask would drop."""

    def __init__(self, *arguments: Any, watch: SlurmWatch, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.watch = watch

    async def _submit_job(self, script: str) -> str:
        sbatch = await asyncio.create_subprocess_exec(
            "sbatch", script, stdout=asyncio.subprocess.PIPE, stderr=asyncio.subprocess.PIPE
        )
        out, err = (text.decode(errors="replace").strip() for text in await sbatch.communicate())
        if sbatch.returncode:
            raise RuntimeError(err or out or f"sbatch exited with {sbatch.returncode}.")
        return out

    async def start(self) -> None:
        record = self.watch.jobs[self.name] = WorkerJob()
        try:
            await super().start()
            record.id = self.job_id
        except (RuntimeError, ValueError, OSError) as error:
            record.refusal = f"Slurm refused a worker's job:\n{error}"

    async def close(self) -> None:
        await super().close()
        self.status = Status.closed  # Dask insists on it for any job that is still in memory.


class _Arrivals(SchedulerPlugin):
    def __init__(self, watch: SlurmWatch) -> None:
        self.watch = watch

    def add_worker(self, scheduler: Any, worker: str) -> None:
        if job := self.watch.jobs.get(scheduler.workers[worker].name):
            job.connected = True


def _one_off_keys(folder: Path) -> Security:
    """As files. Those that Dask would write, it tries to remove after their folder has gone."""
    made = Security.temporary()
    files: dict[str, str] = {}
    for part in ("cert", "key"):
        file = folder / f"{part}.pem"
        file.touch(0o600)
        file.write_text(getattr(made, f"tls_worker_{part}"))
        files |= {f"tls_{role}_{part}": str(file) for role in ("scheduler", "worker", "client")}
    return Security(require_encryption=True, tls_ca_file=files["tls_worker_cert"], **files)


def slurm_cluster(settings: ExecutionSettings, stack: ExitStack) -> tuple[Any, SlurmWatch]:
    if not shutil.which("sbatch"):
        raise FileNotFoundError("sbatch is not on the PATH.")
    # Workers read their one-off TLS keys from here, so it is private and on the shared disk.
    private = stack.enter_context(
        tempfile.TemporaryDirectory(
            prefix=".snpselect-dask-", dir=Path.cwd(), ignore_cleanup_errors=True
        )
    )
    watch = SlurmWatch(Path(private))
    host = {"host": f"tls://{settings.scheduler_host}:0"} if settings.scheduler_host else {}
    own_host = ["--host", LOOPBACK] if settings.scheduler_host == LOOPBACK else []
    megabytes = megabytes_in(settings.worker_memory)
    cluster = stack.enter_context(
        SLURMCluster(
            job_cls=_Job,  # type: ignore[arg-type]
            watch=watch,
            cores=settings.worker_cores,
            processes=1,
            memory=f"{megabytes}MiB",
            job_mem=f"{megabytes}M" if megabytes % 1024 else f"{megabytes // 1024}G",
            walltime=settings.worker_time,
            queue=settings.partition,
            account=settings.account,
            job_name=JOB_NAME,
            python=shlex.quote(sys.executable),
            security=_one_off_keys(Path(private)),
            log_directory=private,
            silence_logs="critical",
            worker_extra_args=["--no-dashboard", "--dashboard-address", f"{LOOPBACK}:0", *own_host],
            scheduler_options={"dashboard": False, "dashboard_address": f"{LOOPBACK}:0", **host},
        )
    )
    cluster.scheduler.add_plugin(_Arrivals(watch))
    # Submitted here and now, so that a refusal comes before any work.
    cluster.scale(jobs=settings.workers)
    cluster.sync(cluster._correct_state)
    if not any(job.id for job in watch.jobs.values()):
        watch.check(workers=0)
    # Unlike a fixed size, this replaces a job that dies or runs out of time.
    cluster.adapt(minimum_jobs=settings.workers, maximum_jobs=settings.workers)
    notice(f"Asked Slurm for {settings.workers} workers; tasks start as they do.")
    return cluster, watch
