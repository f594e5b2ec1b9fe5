"""What became of the workers' jobs. Dask only waits for workers, and never asks why none come."""

import re
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from snpselect.core.messages import SnpselectError, alert, notice

JOB_NAME = "snpselect"
# A worker gives up on its scheduler after a minute, and may take another to load from a slow disk.
_CONNECT_SECONDS = 120.0
# Slurm can call a good account invalid until its next round of backfill, which is twice a minute.
_ACCOUNT_SECONDS = 120.0
_SQUEUE_SECONDS = 30.0
_LOG_LINES = 15
_QUEUED = ("PENDING", "CONFIGURING", "REQUEUED", "REQUEUE_HOLD", "SUSPENDED")
_ENDED = "ENDED"
# Reasons that lie in what the job asks for, so that no waiting clears them.
_HOPELESS = re.compile(
    r"Partition(TimeLimit|NodeLimit|Config)|BadConstraints|InvalidQOS|(Account|QOS)NotAllowed"
    r"|DependencyNeverSatisfied|MaxMemPerLimit|(QOS|Assoc)(Max\w*Per(Job|Node)|Min)"
)


@dataclass
class WorkerJob:
    # Empty if sbatch refused it.
    id: str = ""
    refusal: str = ""
    connected: bool = False
    fault: str = ""
    # What squeue last said, and since when.
    state: str = ""
    reason: str = ""
    since: float = 0.0


class SlurmWatch:
    def __init__(self, logs: Path) -> None:
        self.logs = logs
        # The latest job for each worker's name. Dask's own thread adds to it.
        self.jobs: dict[str, WorkerJob] = {}

    def check(self, workers: int) -> None:
        """Say why jobs wait. A failed job is an error unless others can do the work."""
        jobs = list(self.jobs.values())
        awaited = [job for job in jobs if job.id and not job.connected and not job.fault]
        self._update(awaited)
        for job in awaited:
            job.fault = self._fault(job)
        faults = [job.refusal or job.fault for job in jobs if job.refusal or job.fault]
        coming = [job for job in awaited if not job.fault]
        if faults:
            # A job still in the queue is worth waiting for only if one like it has worked.
            proven = any(job.connected for job in jobs) or not any(job.fault for job in jobs)
            hope = [job for job in coming if proven or job.state not in _QUEUED]
            if not workers and not hope:
                raise SnpselectError(faults[0])
            if workers:
                alert(f"Going on with fewer workers. {faults[0]}")
        for reason in sorted({job.reason for job in coming if job.state in _QUEUED} - {"None"}):
            notice(f"Waiting for workers that Slurm has queued. Its reason: {reason}.")

    def _update(self, jobs: list[WorkerJob]) -> None:
        queue = _queue([job.id for job in jobs]) if jobs else None
        if queue is None:
            return
        for job in jobs:
            state, reason = queue.get(job.id, (_ENDED, ""))
            if (state, reason) != (job.state, job.reason):
                job.since = time.monotonic()
            job.state = state
            job.reason = reason

    def _fault(self, job: WorkerJob) -> str:
        lasted = time.monotonic() - job.since
        if job.connected or not job.state:
            return ""
        if job.state in _QUEUED:
            bad_account = job.reason == "InvalidAccount" and lasted > _ACCOUNT_SECONDS
            if not bad_account and not _HOPELESS.match(job.reason):
                return ""
            return (
                f"Slurm will never start worker job {job.id}. Its reason: {job.reason}. Change "
                "--partition, --account, --worker-time, --worker-cores or --worker-memory."
            )
        if job.state != "RUNNING":
            return f"Slurm job {job.id} ended before its worker connected. {self._log_of(job)}"
        if lasted < _CONNECT_SECONDS:
            return ""
        return (
            f"Slurm job {job.id} has run for {lasted:.0f} seconds, and its worker has not "
            f"connected. Can its node reach this one? See --scheduler-host. {self._log_of(job)}"
        )

    def _log_of(self, job: WorkerJob) -> str:
        files = [self.logs / f"{JOB_NAME}-{job.id}.{stream}" for stream in ("out", "err")]
        texts = [file.read_text(errors="replace") for file in files if file.exists()]
        if not texts:
            return "It left no log. Is the current folder on a disk that the nodes share?"
        lines = [line for text in texts for line in text.splitlines() if line.strip()]
        if not lines:
            return "Its log is empty."
        return "\n  ".join(["Its log ends:", *lines[-_LOG_LINES:]])


def _queue(ids: list[str]) -> dict[str, tuple[str, str]] | None:
    """The state and reason of each job that Slurm still lists. None if Slurm doesn't answer."""
    command = ["squeue", "--noheader", "--all", f"--jobs={','.join(ids)}", "--format=%i|%T|%r"]
    try:
        answer = subprocess.run(
            command, capture_output=True, text=True, errors="replace", timeout=_SQUEUE_SECONDS
        )
    except OSError, subprocess.TimeoutExpired:
        return None
    if answer.returncode:
        return {} if "Invalid job id" in answer.stderr else None
    rows = (line.strip().split("|", 2) for line in answer.stdout.splitlines())
    return {row[0]: (row[1], row[2]) for row in rows if len(row) == 3}
