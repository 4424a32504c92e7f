"""Greedy reducts: add the attribute that helps most until the goal is met, then drop those no longer needed."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from apps.mining.reducts.packing import Packed, Partition


@dataclass
class Search:
    """A greedy search and its working, with attributes as positions."""

    start: float
    end: float
    steps: list[tuple[dict[int, float], int | None]] = field(default_factory=list)
    kept: list[int] = field(default_factory=list)
    dropped: list[int] = field(default_factory=list)

    def add(self, candidates: np.ndarray, scores: np.ndarray, best: int | None) -> None:
        """Record a step, at which the candidate in place `best` is chosen."""
        chosen = None if best is None else int(candidates[best])
        self.steps.append((dict(zip(candidates.tolist(), scores.tolist(), strict=True)), chosen))
        if chosen is not None:
            self.kept.append(chosen)
            self.end = scores[best].item()

    def drop_unnecessary(self, score_if_enough: Callable[[list[int], int], float | None]) -> None:
        """Try the set without each attribute, the latest first, so that ties favour the earlier choice."""
        for attribute in self.kept[-2::-1]:
            others = [other for other in self.kept if other != attribute]
            if (score := score_if_enough(others, attribute)) is not None:
                self.kept, self.end = others, score
                self.dropped.append(attribute)


def keep_pairs(packed: Packed, tolerance: float = 0) -> Search:
    by_class = np.bincount(packed.classes)
    start = (packed.rows**2 - int(by_class @ by_class)) // 2
    # An exact search needs no count for the full set: it has reached that count when no attribute helps.
    goal = packed.count_conflicts(packed.attributes) + tolerance * start if tolerance else 0
    search, partition, candidates = Search(start, start), Partition(packed), np.array(packed.attributes, np.intp)
    while search.end > goal and len(candidates):
        conflicts, _ = partition.score(candidates)
        best = int(conflicts.argmin())
        if conflicts[best] == search.end:
            break
        search.add(candidates, conflicts, best)
        partition.split(candidates[best])
        candidates = np.delete(candidates, best)

    def score_if_enough(others: list[int], attribute: int) -> float | None:
        if not tolerance:
            return None if len(packed.find_conflicts(others, [attribute], 1)) else search.end
        left = packed.count_conflicts(others)
        return left if left <= goal else None

    search.drop_unnecessary(score_if_enough)
    return search


def keep_positive_region(packed: Packed, certain_classes: int, tolerance: float) -> Search:
    """`packed` has the rows outside the full set's positive region in a class after the first `certain_classes`."""
    certain = packed.classes < certain_classes

    def count_region(attributes: list[int]) -> int:
        return int(np.count_nonzero(packed.in_positive_region(attributes) & certain))

    start = count_region([])
    goal = np.count_nonzero(certain) - tolerance * packed.rows
    search, partition, candidates = Search(start, start), Partition(packed), np.array(packed.attributes, np.intp)
    while search.end < goal:
        conflicts, settled = partition.score(candidates, certain_classes)
        # At first every positive region is often empty, and only conflicts can tell the attributes apart.
        best = int(np.lexsort((conflicts, -settled))[0])
        search.add(candidates, settled + int(search.end), best)
        partition.split(candidates[best])
        candidates = np.delete(candidates, best)

    def score_if_enough(others: list[int], attribute: int) -> float | None:
        if not tolerance:
            return None if len(packed.find_conflicts(others, [attribute], 1)) else search.end
        region = count_region(others)
        return region if region >= goal else None

    search.drop_unnecessary(score_if_enough)
    return search
