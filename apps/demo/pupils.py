"""Invented students' abilities, and the marks that follow from them.

As in real schools, a student's overall level changes little from year to year, and their lean towards the sciences or
the humanities changes more. Subjects are not marked alike, so a best mark is often just the most lenient subject.
"""

from dataclasses import dataclass, field
from random import Random

from apps.core.marks import Mark

# How far each subject follows a student's lean towards the sciences.
LEANS = {
    "math": 0.45, "literature": -0.45, "foreign_language": -0.15, "natural_science": 0.45, "history_geography": -0.4,
    "civics": -0.25, "technology": 0.15, "informatics": 0.3, "physics": 0.5, "chemistry": 0.45, "biology": 0.25,
    "history": -0.4, "geography": -0.4, "economics_law": -0.3,
}  # fmt: skip
# The earlier subjects from which a talent carries over, and how much of each.
ROOTS = {
    "physics": {"math": 1.0},
    "chemistry": {"natural_science": 0.9, "math": 0.3},
    "biology": {"natural_science": 0.7, "history_geography": 0.4},
    "history": {"history_geography": 1.0},
    "geography": {"history_geography": 1.0},
    "economics_law": {"civics": 0.7, "literature": 0.7},
}
# How much more leniently than math each subject is marked.
EASIER = {
    "foreign_language": -0.7, "civics": 1.3, "technology": 1.3, "informatics": 1.2, "history": 0.3, "geography": 0.4,
    "economics_law": 0.8,
}  # fmt: skip

LOWER_SUBJECTS = list(LEANS)[:8]
COMPULSORY = ["math", "literature", "foreign_language", "history"]
# From the most scientific class to the least.
COMBINATIONS = [
    ["physics", "chemistry", "biology", "informatics"],
    ["physics", "chemistry", "geography", "technology"],
    ["biology", "geography", "economics_law", "informatics"],
]
APTITUDES = ["math", "literature", "foreign_language", "natural_science", "informatics"]


@dataclass
class Pupil:
    random: Random
    level: float
    lean: float = 0
    talents: dict[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.lean = self.random.gauss()
        for subject in LEANS:
            own = self.random.gauss(0, 0.2 if subject in ROOTS else 0.7)
            self.talents[subject] = own + sum(
                part * self.talents[root] for root, part in ROOTS.get(subject, {}).items()
            )

    def grow_a_year(self) -> None:
        self.level += self.random.gauss(0, 0.25)
        self.lean = 0.9 * self.lean + self.random.gauss(0, 0.44)

    def strength(self, subject: str) -> float:
        return LEANS[subject] * self.lean + self.talents[subject]

    def aptitude(self) -> str:
        """As a teacher would judge it: mostly right."""
        return max(APTITUDES, key=lambda subject: self.strength(subject) + self.random.gauss(0, 0.2))

    def marks(self, subjects: list[str], shifts: dict[str, float], noise: float, step: float) -> dict[str, Mark]:
        marks: dict[str, Mark] = {}
        for subject in subjects:
            mark = 6.4 + self.level + EASIER.get(subject, 0) + shifts[subject] + self.strength(subject)
            marks[subject] = round(step * round(min(max(self.random.gauss(mark, noise), 0), 10) / step), 2)
        return marks
