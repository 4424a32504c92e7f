"""What a class's name says."""

import re

from apps.core.vietnamese import fold

LEADING_GRADE = re.compile(r"(1[0-2]|[1-9])(?![0-9])")
SHORT_CLASS_LIST = re.compile(r"\b(\d\d?([A-Za-z]{1,3}|/))\d\d?(?:, ?\2?\d\d?(?= ?(?:[,;+()]|$)))+")
LETTER_CLASS_LIST = re.compile(r"\b(\d\d?)[A-Za-z](?:, ?[A-Za-z](?= ?(?:[,;+)]|\.?$)))+")


def class_key(name: str) -> str:
    """The form in which class names are compared: "10 a1" is 10A1."""
    return fold(name).replace(" ", "")


def spell_out_classes(text: str) -> str:
    """“9A1,2,3” and “9A1, A2, A3” are 9A1, 9A2 and 9A3; “7A,B” is 7A and 7B."""
    text = LETTER_CLASS_LIST.sub(lambda found: re.sub(r", ?", f",{found[1]}", found[0]), text)
    return SHORT_CLASS_LIST.sub(lambda found: re.sub(r", ?\D*", f",{found[1]}", found[0]), text)


def grade_in(name: str) -> int | None:
    return int(found[0]) if (found := LEADING_GRADE.match(name)) else None


def is_whole_grade(name: str) -> bool:
    """Students whose file gives a grade and no class are kept in a class that is named by the grade alone."""
    return len(name) < 3 and name.isdecimal()
