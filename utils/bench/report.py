"""The benchmark's results, as tables and as a chart."""

import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape

from bench.contenders import PEERS, Turn
from harness import table
from suite.catalog import BLOCKS, FIXED, Model

MANY_THREADS = (16, 64)


@dataclass
class Result:
    model: Model
    case: str

    threads: int
    ours: Turn
    # Of those that can run the model.
    peers: dict[str, Turn]
    error: float
    operations: int
    compile_seconds: float
    # For each of `MANY_THREADS`.
    ceilings: Sequence[float]

    @property
    def title(self) -> str:
        return ", ".join(filter(None, [self.model.name, self.case]))

    @property
    def counts(self) -> bool:
        """Whether it is part of the mean."""
        return self.title not in BLOCKS and not self.title.endswith(FIXED)

    @property
    def speed(self) -> float:
        """Ours as a multiple of the fastest peer's."""
        fastest = min(turn.median_ms for turn in self.peers.values())
        return fastest / self.ours.median_ms


def by_threads(results: Sequence[Result]) -> dict[int, list[Result]]:
    counts = sorted({result.threads for result in results})
    return {n: [result for result in results if result.threads == n] for n in counts}


def milliseconds(turn: Turn | None) -> str:
    if not turn:
        return "-"
    return f"{turn.median_ms:.1f}" if turn.median_ms >= 10 else f"{turn.median_ms:#.3g}"


def time_table(
    results: Sequence[Result], peers: Sequence[str], peaks: Mapping[int, float]
) -> str:
    titles = ["onnxcc (ms)", *(f"{PEERS[peer].title} (ms)" for peer in peers)]
    rows = []
    for threads, group in by_threads(results).items():
        for result in group:
            times = map(milliseconds, [result.ours, *map(result.peers.get, peers)])
            share = result.operations / result.ours.median_ms / 1e6 / peaks[threads]
            figures = [*times, f"{result.speed:.2f}x", f"{share:.0%}" if share else "-"]
            rows.append([result.title, str(threads), *figures])
        if speeds := [result.speed for result in group if result.counts]:
            mean = f"{statistics.geometric_mean(speeds):.2f}x"
            blanks = [""] * len(titles)
            rows.append(["**Geometric mean**", str(threads), *blanks, mean, ""])
    return table.markdown(["Model", "Threads", *titles, "Speed", "Of peak"], rows)


def cost_table(results: Sequence[Result], peers: Sequence[str]) -> str:
    """For the most threads, which take the most memory."""
    titles = ["onnxcc (MB)", *(f"{PEERS[peer].title} (MB)" for peer in peers)]
    rows = []
    for result in max(by_threads(results).items())[1]:
        turns = [result.ours, *map(result.peers.get, peers)]
        memory = [f"{turn.peak_memory_mb:.0f}" if turn else "-" for turn in turns]
        seconds, error = f"{result.compile_seconds:.1f}", f"{result.error:.1e}"
        ceilings = (f"{ceiling:.1f}x" for ceiling in result.ceilings)
        rows.append([result.title, seconds, *memory, error, *ceilings])
    titles += ["Error", *(f"Ceiling at {count}" for count in MANY_THREADS)]
    return table.markdown(["Model", "Compile (s)", *titles], rows)


def chart(results: Sequence[Result]) -> str:
    """An SVG with a bar for each speed."""
    left, span, thickness = 150, 420, 13
    colours = ["#1f5fa8", "#e08a1e", "#3c8d57", "#8a5aa8"]
    groups = by_threads(results)
    models = list(dict.fromkeys(result.title for result in results))
    pitch = thickness * len(groups) + 10
    unit = span / max(1, *(result.speed for result in results))
    top, bottom = 50, 50 + pitch * len(models)

    def text(x: float, y: float, words: str, anchor: str = "start") -> str:
        return (
            f'<text x="{x:.0f}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'
        )

    def bar(x: float, y: float, width: float, colour: str) -> str:
        size = f'width="{width:.0f}" height="{thickness - 1}"'
        return f'<rect x="{x:.0f}" y="{y}" {size} fill="{colour}"/>'

    parts = [
        '<rect width="100%" height="100%" fill="white"/>',
        text(left, 18, "Speed as a multiple of the fastest other runtime's"),
    ]
    for row, model in enumerate(models):
        parts.append(text(left - 8, top + row * pitch + pitch // 2, model, "end"))
    for index, (threads, group) in enumerate(groups.items()):
        colour = colours[index % len(colours)]
        label = f"{threads} thread{'s' * (threads > 1)}"
        parts.append(bar(left + 100 * index, 27, thickness, colour))
        parts.append(text(left + 100 * index + 18, 37, label))
        for result in group:
            y = top + models.index(result.title) * pitch + index * thickness
            width = result.speed * unit
            parts.append(bar(left, y, width, colour))
            parts.append(text(left + width + 4, y + 10, f"{result.speed:.2f}"))
    parts.append(f'<path d="M{left + unit:.0f} {top - 4}V{bottom}" stroke="black"/>')
    parts.append(text(left + unit, bottom + 14, "1.0", "middle"))
    size = f'width="{left + span + 50}" height="{bottom + 22}"'
    font = 'font-family="sans-serif" font-size="12"'
    start = f'<svg xmlns="http://www.w3.org/2000/svg" {size} {font}>'
    return "\n".join([start, *parts, "</svg>", ""])
