"""Where and how a command runs. None of this changes its result."""

from pathlib import Path

from pydantic import Field

from snpselect.settings.base import Settings


class LocalSettings(Settings):
    threads: int | None = Field(
        default=None,
        ge=1,
        le=4096,
        description="Threads in all [default: the CPUs granted to this job].",
    )
    quiet: bool = Field(default=False, description="Print nothing on success.")


class ExecutionSettings(LocalSettings):
    checkpoint: bool = Field(
        default=True, description="Save progress beside the output, to resume from."
    )
    scheduler: str | None = Field(
        default=None, description="Use Dask: a scheduler's address, 'slurm' or 'local'."
    )
    workers: int = Field(
        default=2, ge=1, le=10_000, description="Slurm jobs, or local processes, to start."
    )
    worker_cores: int = Field(default=1, ge=1, description="Cores of each worker.")
    worker_memory: str = Field(default="4GB", description="Memory of each Slurm job.")
    worker_time: str = Field(default="04:00:00", description="Time limit of each Slurm job.")
    partition: str | None = Field(default=None, description="Slurm partition.")
    account: str | None = Field(default=None, description="Slurm account.")
    scheduler_host: str | None = Field(
        default=None, description="Address of this machine for Slurm workers to reach."
    )
    tls_ca: Path | None = Field(
        default=None, description="For a tls:// scheduler: the authority's certificate."
    )
    tls_cert: Path | None = Field(
        default=None, description="For a tls:// scheduler: this client's certificate."
    )
    tls_key: Path | None = Field(
        default=None, description="For a tls:// scheduler: this client's key."
    )
