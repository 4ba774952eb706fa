"""An SVG chart of time against size."""

import math
from collections.abc import Sequence
from html import escape

from bench.measure import Measurement

WIDTH, HEIGHT = 760, 420
LEFT, RIGHT, TOP, BOTTOM = 60, 110, 40, 50


def render_chart(title: str, measurements: Sequence[Measurement]) -> str:
    """Time runs along a logarithmic axis, so the best corner is the lower left."""
    points = [point for point in measurements if point.size]
    first = math.floor(math.log2(min(point.seconds for point in points)))
    last = math.floor(math.log2(max(point.seconds for point in points))) + 1
    step = 10 ** math.floor(math.log10(max(point.size for point in points) / 1e6)) / 5
    low = math.floor(min(point.size for point in points) / 1e6 / step)
    high = math.floor(max(point.size for point in points) / 1e6 / step) + 1

    def x(seconds: float) -> float:
        return LEFT + (math.log2(seconds) - first) / (last - first) * (WIDTH - LEFT - RIGHT)

    def y(megabytes: float) -> float:
        return HEIGHT - BOTTOM - (megabytes / step - low) / (high - low) * (HEIGHT - TOP - BOTTOM)

    parts = [_text(LEFT, 22, title), _text(WIDTH / 2, HEIGHT - 10, "wall time, s", "middle")]
    for seconds in (2.0**power for power in range(first, last + 1)):
        parts.append(f'<path d="M{x(seconds):.0f} {TOP}V{HEIGHT - BOTTOM}" stroke="#ddd"/>')
        parts.append(_text(x(seconds), HEIGHT - BOTTOM + 18, f"{seconds:g}", "middle"))
    for megabytes in (step * number for number in range(low, high + 1)):
        parts.append(f'<path d="M{LEFT} {y(megabytes):.0f}H{WIDTH - RIGHT}" stroke="#ddd"/>')
        parts.append(_text(LEFT - 6, y(megabytes) + 4, f"{megabytes:g} MB", "end"))
    for number, point in enumerate(sorted(points, key=lambda point: point.seconds)):
        is_ours = point.name.startswith("envpack")
        colour = "#0b62c4" if is_ours else "#777"
        cx, cy = x(point.seconds), y(point.size / 1e6)
        parts.append(f'<circle cx="{cx:.0f}" cy="{cy:.0f}" r="5" fill="{colour}"/>')
        if is_ours:
            parts.append(_text(cx - 9, cy + 4, point.name, "end", colour))
        else:
            parts.append(
                _text(cx + 4, cy + (-9 if number % 2 else 18), point.name, "start", colour)
            )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" '
        'font-family="sans-serif" font-size="12">\n<rect width="100%" height="100%" fill="#fff"/>\n'
        + "\n".join(parts)
        + "\n</svg>\n"
    )


def _text(x: float, y: float, text: str, anchor: str = "start", colour: str = "#222") -> str:
    place = f'x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}"'
    return f'<text {place} fill="{colour}">{escape(text)}</text>'
