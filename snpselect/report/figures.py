"""The look that all plots share, and saving them."""

import warnings
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import IO, Any

import matplotlib
from matplotlib.figure import Figure

# Okabe and Ito's colours, which stay apart for colour-blind readers. Shapes differ as well.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY, BLACK = COLOURS = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#D55E00",
    "#CC79A7",
    "#56B4E9",
    "#222222",
)
GREY = "#888888"
_SHAPES = ("o", "^", "s", "D", "v", "P", "X", "*", "<", ">", "p")
_STYLE: Any = {
    "text.parse_math": False,
    "font.size": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10.5,
    "axes.formatter.use_mathtext": False,
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
    "svg.hashsalt": "snpselect",
    "savefig.dpi": 130,
}
_NO_DATES: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}
_LONGEST_NAME = 30


def styled[**Parameters](draw: Callable[Parameters, Figure]) -> Callable[Parameters, Figure]:
    @wraps(draw)
    def drawn(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Figure:
        with matplotlib.rc_context(_STYLE):
            return draw(*arguments, **keywords)

    return drawn


def class_style(number: int) -> dict[str, Any]:
    """Two of one colour are filled and hollow, and differ in shape. 154 looks are distinct."""
    hollow = number // len(COLOURS) % 2 == 1
    look = {"color": COLOURS[number % len(COLOURS)], "marker": _SHAPES[number % len(_SHAPES)]}
    return look | {"markerfacecolor": "none"} if hollow else look


def short(name: str) -> str:
    """Long names keep both ends, where they tend to differ."""
    half = _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[:half]}…{name[1 - half :]}"


def save_figure(figure: Figure, target: Path | IO[bytes], suffix: str) -> None:
    kind = suffix.lower().lstrip(".")
    # A glyph that the font lacks is drawn as a box, and is not worth a warning.
    with (
        matplotlib.rc_context(_STYLE),
        warnings.catch_warnings(action="ignore", category=UserWarning),
    ):
        figure.savefig(target, format=kind, metadata=_NO_DATES[kind])
