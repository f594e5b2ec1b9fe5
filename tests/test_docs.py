"""The manual's commands and code run as printed."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return "\n".join(
        re.findall(
            rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE
        )
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", ["genotypes", "orders", "crosses", "stocks", "expression", "papers"]
)
def test_a_walk_through_runs(page, tmp_path):
    script = blocks(f"docs/{page}.md", "sh")
    assert script.count("snpselect ") > 8
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    subprocess.run(["bash", "-euc", script], cwd=tmp_path, env=environment, check=True)
    assert list(tmp_path.rglob("report.html"))


@pytest.mark.slow
def test_the_python_page_runs(tmp_path):
    script = blocks("docs/python.md", "python")
    assert "cross_val_score" in script
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target
