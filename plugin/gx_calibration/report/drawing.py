"""Scales, ticks and paths. A chart is plain data in millimetres, which one template macro turns into SVG."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

INK, BLUE, RED, AMBER, GREY, BAND, DARK_BAND = (
    "#16202e",
    "#2d5882",
    "#b42d1e",
    "#8f6200",
    "#66758a",
    "#ebf0f5",
    "#d8e1eb",
)
STATUS_COLOURS = {"within": BLUE, "watch": AMBER, "outside": RED, "undefined": RED}

Point = tuple[float, float]
_LABEL_HEIGHT, _LETTER_WIDTH, _LABEL_LETTERS = 3.0, 1.25, 30


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    ticks: Sequence[tuple[float, str]]
    title: str = ""
    is_log: bool = False

    def share(self, value: float) -> float:
        """How far along the axis a value is, held between its ends."""
        value = min(max(value, self.low), self.high)
        if self.is_log:
            return math.log(value / self.low) / math.log(self.high / self.low)
        return (value - self.low) / (self.high - self.low)


def linear_axis(low: float, high: float, title: str, spell: Callable[[float], str], most_ticks: int = 5) -> Axis:
    high = max(high, low + max(abs(low), 1e-9) * 1e-3)
    magnitude = 10 ** math.floor(math.log10((high - low) / most_ticks))
    step = next(magnitude * factor for factor in (1, 2, 5, 10, 20) if (high - low) / (magnitude * factor) <= most_ticks)
    values = (step * index for index in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1))
    return Axis(low, high, [(value, spell(value)) for value in values], title)


def log_axis(low: float, high: float, title: str) -> Axis:
    decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    factors = (1, 2, 5) if high / low < 100 else (1, 3) if high / low < 3000 else (1,)
    values = [factor * 10.0**decade for decade in decades for factor in factors if low <= factor * 10.0**decade <= high]
    return Axis(low, high, [(value, plain(value)) for value in values[:: len(values) // 8 + 1]], title, is_log=True)


def plain(value: float) -> str:
    return f"{value:,.7g}"


def as_percent(value: float) -> str:
    return f"{100 * value:.7g}%"


class Chart:
    """`strip` is room between the plot and the x axis, for a histogram."""

    def __init__(self, title: str, size: Point, x: Axis, y: Axis, strip: float = 0.0) -> None:
        self.x, self.y = x, y
        width, height = size
        self._left = 2 + 1.35 * max((len(text) for _, text in y.ticks), default=0) + 4 * bool(y.title)
        self._right, self._top, self._base = width - 3, 1.5, height - 4.5 - 4 * bool(x.title)
        self._bottom = self._base - strip
        self.view: dict[str, Any] = {
            "title": title,
            "width": width,
            "height": height,
            "x_title": x.title,
            "y_title": y.title,
            "left": self._left,
            "right": self._right,
            "base": self._base,
            "x_ticks": [(round(self._at((value, y.low))[0], 2), text) for value, text in x.ticks],
            "y_ticks": [(round(self._at((x.low, value))[1], 2), text) for value, text in y.ticks],
            "paths": [],
            "labels": [],
        }
        grid = "".join(f"M{self._left:.2f} {place}H{self._right:.2f}" for place, _ in self.view["y_ticks"])
        self._path(grid, stroke="#e1e6ec", width=0.15)
        self._path(f"M{self._left:.2f} {self._base:.2f}H{self._right:.2f}", stroke=GREY, width=0.2)

    def _at(self, point: Point) -> Point:
        across, up = self.x.share(point[0]), self.y.share(point[1])
        return self._left + across * (self._right - self._left), self._bottom - up * (self._bottom - self._top)

    def _trace(self, points: Iterable[Point]) -> str:
        return "M" + "L".join("{:.2f} {:.2f}".format(*self._at(point)) for point in points)

    def _path(
        self, d: str, *, stroke: str = "none", fill: str = "none", width: float = 0.0, dashed: bool = False
    ) -> None:
        if len(d) > 1:
            self.view["paths"].append({"d": d, "stroke": stroke, "fill": fill, "width": width, "dashed": dashed})

    def line(self, points: Iterable[Point], colour: str, width: float = 0.4, *, dashed: bool = False) -> None:
        self._path(self._trace(points), stroke=colour, width=width, dashed=dashed)

    def band(self, xs: Sequence[float], lows: Sequence[float], highs: Sequence[float], colour: str) -> None:
        outline = [*zip(xs, lows, strict=True), *reversed(list(zip(xs, highs, strict=True)))]
        self._path(f"{self._trace(outline)}Z", fill=colour)

    def marks(self, points: Iterable[Point], status: str, size: float = 1.3) -> None:
        """Dots, rings to watch and diamonds outside. One path of tiny strokes embeds far faster than circles."""
        places = dict.fromkeys((round(x, 1), round(y, 1)) for x, y in map(self._at, points))
        if status == "outside":
            self._path("".join(f"M{x} {y - 1.1:.1f}l1.1 1.1l-1.1 1.1l-1.1 -1.1Z" for x, y in places), fill=RED)
            return
        dots = "".join(f"M{x} {y}h.01" for x, y in places)
        self._path(dots, stroke=STATUS_COLOURS[status], width=size * (1.3 if status == "watch" else 1))
        if status == "watch":
            self._path(dots, stroke="#fff", width=size * 0.75)

    def histogram(self, edges: Sequence[float], shares: Sequence[float]) -> None:
        tallest, room = max(shares) or 1, self._base - self._bottom - 1.5
        xs = [self._at((edge, self.y.low))[0] for edge in edges]
        bars = (
            f"M{left:.2f} {self._base:.2f}v{-room * share / tallest:.2f}H{max(right - 0.15, left + 0.15):.2f}"
            f"V{self._base:.2f}Z"
            for left, right, share in zip(xs, xs[1:], shares, strict=False)
            if share
        )
        self._path("".join(bars), fill="#a9b7c7")

    def label(self, point: Point, text: str, colour: str) -> None:
        """Users' text beside a point, if there is room. It is HTML, since SVG text cannot shape other scripts."""
        text = text if len(text) <= _LABEL_LETTERS else f"{text[: _LABEL_LETTERS - 1]}…"
        (x, y), width = self._at(point), len(text) * _LETTER_WIDTH
        on_right = x + 2 + width <= self._right + 3
        left, top = x + 2 if on_right else x - 2 - width, y - _LABEL_HEIGHT / 2
        collides = any(
            abs(other["top"] - top) < _LABEL_HEIGHT
            and other["left"] - 3 < left + width
            and left - 3 < other["left"] + other["width"]
            for other in self.view["labels"]
        )
        if not collides and left >= self._left:
            place = {
                "left": round(left, 2),
                "top": round(top, 2),
                "width": width,
                "align": "left" if on_right else "right",
            }
            self.view["labels"].append({"text": text, "colour": colour, **place})
