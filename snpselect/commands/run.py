"""`run`: a whole chain from a YAML config."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import Field

from snpselect.core.settings.base import Settings
from snpselect.core.settings.execution import ExecutionSettings
from snpselect.report.console import Console
from snpselect.runtime.command import File, Options, Utility

if TYPE_CHECKING:
    from snpselect.runtime.perform import Outcome


class RunFlags(Settings):
    out: Path | None = Field(
        default=None,
        description="Folder for the results, in place of the config's.",
        json_schema_extra={"metavar": "DIR"},
    )
    overrides: tuple[str, ...] = Field(
        default=(),
        description="Change a top-level key, or STEP.KEY. May be repeated.",
        json_schema_extra={"flags": "--set", "metavar": "KEY=VALUE", "callback": None},
    )
    seed: int | None = Field(
        default=None, description="Seed of every step that has none of its own."
    )
    dry_run: bool = Field(
        default=False,
        description="Check the config and say what would run.",
        json_schema_extra={"flags": "--dry-run"},
    )


def run(
    config: File, overrides: Sequence[str] = (), *, dry_run: bool = False, **options: Any
) -> dict[str, str]:
    """Run a YAML config. `overrides` are as for --set; keywords are top-level keys."""
    from snpselect.runtime.config import load_config
    from snpselect.runtime.reruns import run_config

    return run_config(load_config(Path(config), overrides, options), dry_run)


class RunConfig(Utility):
    """Run the chain of steps in CONFIG, passing over those that are up to date.

    Paths in CONFIG are taken from its own folder, and paths typed here from the current one.
    The last step is a report.

    \b
    Example:
      snpselect run configs/panel.yaml --set data=herd.bed --set labels=breeds.csv --out results
    """

    argument = "CONFIG"
    flags = (("Settings", RunFlags), ("Running", ExecutionSettings))

    def functions(self) -> dict[str, Callable[..., Any]]:
        return {"run": run}

    def main(self, path: Path, options: Options, console: Console) -> None:
        from snpselect.runtime.config import load_config
        from snpselect.runtime.reruns import REPORT, run_config
        from snpselect.runtime.session import note_threads

        dry_run = options.pop("dry_run", False)
        config = load_config(path, options.pop("overrides", ()), options)
        console.quiet = config.execution.quiet
        note_threads(config.execution, long=True)

        def tell(name: str, state: str, outcome: Outcome | None) -> None:
            heading = f"== {config.out / name if name == REPORT else name}: {state}"
            console.say([heading, *(outcome.summary() if outcome and not console.quiet else ())])

        run_config(config, dry_run, console.progress, tell)
