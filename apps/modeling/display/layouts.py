"""Where a tree's cards go: from left to right on a wide screen, and as an indented list on a narrow one."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from textwrap import shorten, wrap

from apps.modeling.display.cards import NodeCard, Share

MARGIN, PADDING, LINE_HEIGHT = 14, 12, 17
LETTER_WIDTH = 6.8  # generous for the card's type, since the server cannot measure text
MOST_LINES, MOST_QUESTION_LINES = 7, 3
WIDE_CARD, COLUMN_GAP, ROW_GAP = 186, 36, 12
NARROW_WIDTH, INDENT, NARROWEST_CARD = 322, 16, 210
THICKEST_EDGE = 26


@dataclass
class Box:
    card: NodeCard
    width: int
    x: int = 0
    y: int = 0
    edge: str = ""  # the SVG path from its parent
    edge_width: float = 2
    lines: list[tuple[int, str]] = field(init=False)  # each with its baseline
    question_lines: list[tuple[int, str]] = field(init=False)

    def __post_init__(self) -> None:
        lines = wrap(self.card.test, self._letters(0), max_lines=MOST_LINES, placeholder="…")
        self.lines = [(PADDING + 11 + LINE_HEIGHT * at, line) for at, line in enumerate(lines)]
        lines = wrap(self.card.question, self._letters(0), max_lines=MOST_QUESTION_LINES, placeholder="…")
        self.question_lines = [(17 + LINE_HEIGHT * at, line) for at, line in enumerate(lines)]

    @property
    def bar_y(self) -> int:
        return PADDING + LINE_HEIGHT * len(self.lines) + 4

    @property
    def answer_y(self) -> int:
        return self.bar_y + 31

    @property
    def height(self) -> int:
        return self.answer_y + 9 + LINE_HEIGHT * max(len(self.question_lines), 1)

    @property
    def middle(self) -> int:
        return self.y + self.height // 2

    @property
    def right(self) -> int:
        """Where text ends, within the card."""
        return self.width - PADDING

    @property
    def segments(self) -> list[tuple[float, float, Share]]:
        """The left end and the width of each class's part of the bar."""
        full = self.width - 2 * PADDING
        return [
            (round(PADDING + full * each.start, 1), round(full * each.share - 1, 1), each)
            for each in self.card.shares
            if full * each.share > 1.5
        ]

    @property
    def answer_name(self) -> str:
        name, room = self.card.answer.name, self._letters(38)
        return name if len(name) <= room else shorten(name, room, placeholder="…").lstrip("…") or name[: room - 1] + "…"

    def _letters(self, taken: int) -> int:
        return int((self.width - 2 * PADDING - taken) / LETTER_WIDTH)


@dataclass(frozen=True)
class TreeLayout:
    name: str
    boxes: Sequence[Box]

    @property
    def width(self) -> int:
        return max(box.x + box.width for box in self.boxes) + MARGIN + 4

    @property
    def height(self) -> int:
        return max(box.y + box.height for box in self.boxes) + MARGIN


def lay_out_wide(cards: Sequence[NodeCard]) -> TreeLayout:
    boxes = {card.node: Box(card, WIDE_CARD, MARGIN + card.depth * (WIDE_CARD + COLUMN_GAP)) for card in cards}
    children = defaultdict[int, list[Box]](list)
    for box in boxes.values():
        children[box.card.parent].append(box)
    needs: dict[int, int] = {}
    for node, box in reversed(boxes.items()):
        needs[node] = max(box.height + ROW_GAP, sum(needs[child.card.node] for child in children[node]))
    tops = {cards[0].node: MARGIN}
    for node in boxes:
        top = tops[node]
        for child in children[node]:
            tops[child.card.node] = top
            top += needs[child.card.node]
    for node, box in reversed(boxes.items()):
        below = children[node]
        centred = (below[0].middle + below[-1].middle - box.height) // 2 if below else 0
        box.y = min(max(centred, tops[node]), tops[node] + needs[node] - ROW_GAP - box.height)
        _join_as_streams(box, below)
    return TreeLayout("wide", list(boxes.values()))


def lay_out_narrow(cards: Sequence[NodeCard]) -> TreeLayout:
    boxes: dict[int, Box] = {}
    top = MARGIN
    for card in cards:
        indent = INDENT * card.depth
        box = boxes[card.node] = Box(card, max(NARROW_WIDTH - indent, NARROWEST_CARD), 4 + indent, top)
        if parent := boxes.get(card.parent):
            box.edge = f"M{parent.x + INDENT // 2} {parent.y + parent.height}V{top + 12}q0 8 8 8"
        top += box.height + 8
    return TreeLayout("indented", list(boxes.values()))


def _join_as_streams(parent: Box, children: Sequence[Box]) -> None:
    """The rows flow from a card to its children, in streams as wide as their share of all rows."""
    start, bend = parent.x + parent.width, parent.x + parent.width + COLUMN_GAP // 2
    level = parent.middle - THICKEST_EDGE * parent.card.coverage / 2
    for child in children:
        width = THICKEST_EDGE * child.card.coverage
        source = f"{level + width / 2:.1f}"
        child.edge = f"M{start} {source}C{bend} {source} {bend} {child.middle} {child.x} {child.middle}"
        child.edge_width = round(max(width, 2), 1)
        level += width
