"""Each formula with its numbers filled in. Its value is worked out from those numbers, not copied from the tree."""

from collections.abc import Iterable, Iterator, Sequence
from math import log2
from typing import NamedTuple

from django.utils.translation import gettext as _

from apps.studies.working.blocks import Block
from apps.ui.components import number

DECIMALS = 4


class WorkedFormula(NamedTuple):
    name: str
    text: str
    value: float


def entropy(block: Block) -> WorkedFormula:
    return _bits(_("Entropy"), list(block.answers.values()))


def known_entropy(whole: Block, blocks: Sequence[Block]) -> Iterator[WorkedFormula]:
    """Where some rows have no value, a gain starts from the entropy of the others."""
    if _lacks_rows(known := _join(blocks), whole):
        yield entropy(known)._replace(name=_("Entropy of the rows with a value"))


def gain(whole: Block, blocks: Sequence[Block], *, corrected: float | None = None) -> WorkedFormula:
    """`corrected` is C4.5's gain for a threshold, which tells how many thresholds it was picked from."""
    known = _join(blocks)
    before, parts = entropy(known).value, [(block.size, entropy(block).value) for block in blocks]
    text = " − ".join([_show(before), *(f"{_over(size, known.size)} × {_show(bits)}" for size, bits in parts)])
    value = before - sum(size / known.size * bits for size, bits in parts)
    if _lacks_rows(known, whole):
        text, value = f"{_over(known.size, whole.size)} × ({text})", value * known.size / whole.size
    if corrected is not None:
        thresholds = round(2 ** ((value - corrected) * whole.size))
        text, value = f"{text} − log₂({thresholds}) / {_show(whole.size)}", value - log2(thresholds) / whole.size
    return WorkedFormula(_("Information gain"), text, value)


def split_entropy(whole: Block, blocks: Sequence[Block]) -> WorkedFormula:
    """The rows with no value count as one more branch."""
    known = _join(blocks)
    missing = [whole.size - known.size] if _lacks_rows(known, whole) else []
    return _bits(_("The split's own entropy"), [*(block.size for block in blocks), *missing])


def gain_ratio(gained: WorkedFormula, spread: WorkedFormula) -> WorkedFormula:
    return WorkedFormula(_("Gain ratio"), f"{_show(gained.value)} / {_show(spread.value)}", gained.value / spread.value)


def conflicts(blocks: Sequence[Block], whole: Block | None = None) -> WorkedFormula:
    """Given `whole`, also those of its rows that are in no block, which no branch resolves."""
    terms = [_count_conflicts(block) for block in blocks]
    text, value = " + ".join(text for text, _value in terms), sum(value for _text, value in terms)
    if whole and _lacks_rows(known := _join(blocks), whole):
        everyone, placed = _count_conflicts(whole)[1], _count_conflicts(known)[1]
        text, value = f"{text} + ({_show(everyone)} − {_show(placed)})", value + everyone - placed
    return WorkedFormula(_("Conflicts"), text, value)


def positive_region(blocks: Sequence[Block]) -> WorkedFormula:
    sizes = [block.size if len(block.answers) == 1 else 0 for block in blocks]
    return WorkedFormula(_("Positive region"), " + ".join(map(_show, sizes)), sum(sizes))


def _count_conflicts(block: Block) -> tuple[str, float]:
    weights = list(block.answers.values())
    if len(weights) == 1:
        return "0", 0
    squares = " − ".join(f"{_show(weight)}²" for weight in [block.size, *weights])
    return f"({squares}) / 2", (block.size**2 - sum(weight**2 for weight in weights)) / 2


def _bits(name: str, weights: Sequence[float]) -> WorkedFormula:
    total = sum(weights)
    text = " ".join(f"− {share} × log₂({share})" for share in (_over(weight, total) for weight in weights))
    return WorkedFormula(name, text, sum(weight / total * log2(total / weight) for weight in weights))


def _join(blocks: Iterable[Block]) -> Block:
    first, *others = blocks
    return Block("", first.table, sum((block.shares for block in others), first.shares))


def _lacks_rows(part: Block, whole: Block) -> bool:
    return whole.size - part.size > 1e-6


def _over(part: float, total: float) -> str:
    return f"{_show(part)}/{_show(total)}"


def _show(value: float) -> str:
    return number(value, DECIMALS)
