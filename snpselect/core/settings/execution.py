"""Where and how a command runs. None of this changes its result."""

import math
import re
from pathlib import Path

from pydantic import Field, field_validator

from snpselect.core.settings.base import Settings

LOOPBACK = "127.0.0.1"
_MEMORY = re.compile(r"(\d{1,12}(?:\.\d+)?) *(?:([KMGT])(?:I?B)?)?", re.IGNORECASE)
_MEGABYTES = {"K": 2**-10, "M": 1, "G": 2**10, "T": 2**20}
# No worker starts in less, so a smaller number was meant as gigabytes.
_FEWEST_MEGABYTES = 100


def megabytes_in(memory: str) -> int:
    """As Slurm reads it: a bare number is megabytes, and each unit is 1,024 of the last."""
    match = _MEMORY.fullmatch(memory.strip())
    if not match:
        raise ValueError("Give megabytes, or a number and a unit: 4000, 500M, 4G")
    megabytes = math.ceil(float(match[1]) * _MEGABYTES[(match[2] or "M").upper()])
    if megabytes < _FEWEST_MEGABYTES:
        raise ValueError(f"That is {megabytes} MB, too little for a worker. Write gigabytes as 4G")
    return megabytes


class QuietSettings(Settings):
    quiet: bool = Field(
        default=False,
        description="Print nothing on success.",
        json_schema_extra={"flags": "-q --quiet"},
    )


class LocalSettings(QuietSettings):
    threads: int | None = Field(
        default=None,
        ge=1,
        le=4096,
        description="Threads in all [default: the CPUs granted to this job].",
    )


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
    worker_memory: str = Field(
        default="4GB", description="Memory of each Slurm job: megabytes, or with a unit."
    )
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

    @field_validator("worker_memory")
    @classmethod
    def _is_memory(cls, memory: str) -> str:
        megabytes_in(memory)
        return memory
