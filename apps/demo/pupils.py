"""Invented students, whose marks correlate as those of a real lower-secondary school did over four years.

There, two subjects correlated at 0.62 in one term and 0.54 a year apart, and a subject with itself only a little more:
0.67 within a year and 0.59 across years. So the overall level says much, and a lead in one subject says little.
"""

from collections.abc import Iterable, Mapping
from random import Random

from apps.mining.outlook.fitting import TYPICAL_MARKS

# A usual mark's parts, in standard deviations. Chance makes up the rest.
LEVEL, THIS_TERM, LEAN, TALENT, THIS_YEAR = 0.75, 0.24, 0.13, 0.18, 0.25
LEVEL_KEPT = 0.96  # its correlation from one year to the next
# How much more or less closely than usual a subject follows the level.
FOLLOWS_LEVEL = {
    "chemistry": 1.14, "natural_science": 1.1, "biology": 1.08, "physics": 1.06, "math": 1.05, "literature": 1.06,
    "civics": 0.94, "economics_law": 0.94, "informatics": 0.89, "technology": 0.79,
}  # fmt: skip

SCIENCES = ["math", "natural_science", "physics", "chemistry", "biology", "informatics", "technology"]
HUMANITIES = ["literature", "foreign_language", "history_geography", "history", "geography", "civics", "economics_law"]
SUBJECTS = SCIENCES + HUMANITIES
# The earlier subject whose talent carries over.
ROOTS = {
    **dict.fromkeys(["physics", "chemistry", "biology"], "natural_science"),
    **dict.fromkeys(["history", "geography"], "history_geography"),
    "economics_law": "civics",
}
COMPULSORY = ["math", "literature", "foreign_language", "history"]
LOWER_SUBJECTS = [*COMPULSORY[:3], "natural_science", "history_geography", "civics", "technology", "informatics"]
# From the most scientific class to the least.
COMBINATIONS = [
    ["physics", "chemistry", "biology", "informatics"],
    ["physics", "chemistry", "geography", "technology"],
    ["biology", "geography", "economics_law", "informatics"],
]
# Teachers name the first subject whose mark reaches its bar, and otherwise the last.
APTITUDE_BARS = {"math": 7.5, "foreign_language": 7, "literature": 6.5, "natural_science": 6.5, "informatics": 0}
APTITUDES = list(APTITUDE_BARS)
JUDGED_OTHERWISE = 0.15


class Pupil:
    def __init__(self, random: Random, intake: float = 0) -> None:
        """`intake` is how far the school's students stand above others, in standard deviations."""
        self.random, self.intake = random, intake
        self.level, self.lean = random.gauss(0, LEVEL), random.gauss(0, LEAN)
        talents = {subject: random.gauss(0, TALENT) for subject in SUBJECTS}
        self.talents = {
            subject: talents[ROOTS.get(subject, subject)] + (self.lean if subject in SCIENCES else -self.lean)
            for subject in SUBJECTS
        }
        self.grow_a_year()

    def grow_a_year(self) -> None:
        self.level = self.random.gauss(LEVEL_KEPT * self.level, LEVEL * (1 - LEVEL_KEPT**2) ** 0.5)
        self.this_year = {subject: self.random.gauss(talent, THIS_YEAR) for subject, talent in self.talents.items()}

    def marks(self, subjects: Iterable[str], shift: float = 0, step: float = 0.1) -> dict[str, float]:
        """One term's, or one test's. `shift` is in marks."""
        level, marks = self.random.gauss(self.intake + self.level, THIS_TERM), {}
        for subject in subjects:
            mean, deviation = TYPICAL_MARKS[subject]
            follows = FOLLOWS_LEVEL.get(subject, 1)
            chance = (1 - follows**2 * (LEVEL**2 + THIS_TERM**2) - LEAN**2 - TALENT**2 - THIS_YEAR**2) ** 0.5
            mark = mean + shift + deviation * self.random.gauss(follows * level + self.this_year[subject], chance)
            marks[subject] = round(step * round(min(max(mark, 0), 10) / step), 2)
        return marks

    def aptitude(self, marks: Mapping[str, float]) -> str:
        """As a teacher who has seen these marks would judge it."""
        if self.random.random() < JUDGED_OTHERWISE:
            return self.random.choice(APTITUDES)
        return next(subject for subject, bar in APTITUDE_BARS.items() if self.random.gauss(marks[subject], 0.2) >= bar)
