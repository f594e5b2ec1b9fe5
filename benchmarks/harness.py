"""Timing whole processes, and printing tables."""

import os
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[1]
PEER_PYTHON = ROOT / ".venv-peers" / "bin" / "python"
SELECTOR_PYTHON = ROOT / ".venv-selectors" / "bin" / "python"
WEKA = Path("/usr/share/java/weka.jar")
PEER_SECONDS = 60
# Under this, a command and its peers are each given the best of three runs.
SHORT_JOB_SECONDS = 6
CSV_READERS = ("loadtxt", "polars")
# The second call is timed: imports and kernels are loaded by then, as in a notebook.
_API_SCRIPT = """
import time, snpselect as ss
{setup}
for _ in range({calls}):
    started = time.perf_counter()
    {call}
print(time.perf_counter() - started)
"""


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float
    printed: str
    finished: bool = True

    def __str__(self):
        if not self.finished:
            return f"over {self.seconds:.0f} s"
        return f"{self.seconds:.3g} s, {self.megabytes:,.0f} MB"


@dataclass(frozen=True)
class Bench:
    work: Path
    seed: int
    sizes: list
    # The public data sets, where they are to hand.
    public: Path | None

    def time(self, command, limit=3600, threads=2, tries=3, repeat_under=3, **environment):
        """The best of three runs, or one if it is long. None if the program is not installed."""
        words = shlex.split(command)
        if not shutil.which(words[0]) or (words[0] == "java" and not WEKA.exists()):
            return None
        # Settings that pin BLAS to an older processor would slow some contestants and not others.
        # An installed package has its bytecode, which a checkout must be allowed to write.
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("OPENBLAS_", "PYTHONDONTWRITE"))
        }
        variables = (
            inherited
            | {"OMP_NUM_THREADS": str(threads), "POLARS_MAX_THREADS": str(threads)}
            | environment
        )
        runs = [self._once(words, limit, variables)]
        while len(runs) < tries and runs[-1].seconds < repeat_under:
            runs.append(self._once(words, limit, variables))
        return min(runs, key=lambda run: run.seconds)

    def _once(self, words, limit, variables):
        # GNU time is the parent, since a child of this process would start with its peak memory.
        script = (
            'started=$EPOCHREALTIME; env time -f %M -o peak.txt timeout "$@"; code=$?; '
            'echo " $started $EPOCHREALTIME"; exit $code'
        )
        done = subprocess.run(
            ["bash", "-c", script, "-", str(limit), *words],
            cwd=self.work,
            env=variables | {"LC_ALL": "C"},
            capture_output=True,
            text=True,
        )
        if done.returncode not in (0, 124):
            raise RuntimeError(f"{shlex.join(words)}\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
        *printed, started, ended = done.stdout.split()
        peak = int((self.work / "peak.txt").read_text().split()[-1]) / 1024
        return Timing(float(ended) - float(started), peak, " ".join(printed), done.returncode == 0)

    def ours(self, line, **options):
        return self.time(f"{Path(sys.executable).with_name('snpselect')} {line}", **options)

    def api(self, call, setup="", warm=True):
        """Seconds for `call`, inside a process that is already running."""
        script = _API_SCRIPT.format(setup=setup, call=call, calls=1 + warm)
        return float(
            self.time(shlex.join([sys.executable, "-c", script]), tries=1).printed.split()[-1]
        )

    def peer(self, line, **options):
        """`line` is a program's command, or a job of peers/jobs.py."""
        if not line.startswith(("plink2", "java")):
            line = f"{PEER_PYTHON} {ROOT / 'benchmarks/peers/jobs.py'} {line}"
        return self.time(
            line + " --threads 2 --out peer" * line.startswith("plink2"),
            **{"limit": PEER_SECONDS, **options},
        )

    def fastest_peer(self, peers):
        timed = [
            (timing, name)
            for name, line in peers.items()
            for reader in (CSV_READERS if _loads_csv(line) else CSV_READERS[:1])
            if (timing := self.peer(line, repeat_under=SHORT_JOB_SECONDS, CSV_READER=reader))
        ]
        return min(timed, key=lambda pair: pair[0].seconds, default=(None, ""))


def _loads_csv(line):
    """Whether it is a job of peers/jobs.py that can use any of the CSV readers."""
    return ".csv" in line and not line.startswith(("read_", "convert", "plink2", "java"))


def table(title, *header):
    print(f"\n### {title}\n")
    row(*header)
    row(*["---"] * len(header))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def times(ratio):
    return f"{ratio:.0f}×" if ratio >= 10 else f"{ratio:.2g}×"


def beside_peer(ours, api_seconds, peer, name):
    """The last cells of a row: both of our timings, the peer's and the ratios."""
    ratios = (
        f"{'' if peer.finished else 'over '}{times(peer.seconds / ours.seconds)}" if peer else ""
    )
    return (
        ours,
        f"{api_seconds:.3g} s" if api_seconds else "",
        f"{name}: {peer}" if peer else "",
        ratios,
    )


def percents(values):
    return [f"{100 * value:.1f}" for value in values]
