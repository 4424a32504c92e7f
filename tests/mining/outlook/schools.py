"""Invented schools whose truth is known: a level for each student, a gift for each subject, and each teacher's bias."""

import numpy as np

from apps.mining.outlook import EarlierMarks, History

SUBJECTS = ("math", "literature", "physics", "biology", "geography", "technology")
ELECTIVES = SUBJECTS[2:]
USUAL = np.array([6.2, 6.4, 6.5, 7.0, 7.0, 7.6])


def invent(students=400, terms=3, *, seed=0, gifts=0.5, missing=0.0, taken=4, class_size=40):
    random = np.random.default_rng(seed)
    classes = np.arange(students) // class_size
    lasting = USUAL + random.normal(0, 0.9, (students, 1, 1)) + random.normal(0, gifts, (students, 1, len(SUBJECTS)))
    teachers = random.normal(0, 0.25, (classes.max() + 1, terms + 1, len(SUBJECTS)))[classes]
    marks = np.clip(lasting + teachers + random.normal(0, 0.6, teachers.shape), 0, 10).round(1)
    earlier, later = marks[:, :-1], marks[:, -1, 2:]
    earlier[random.random(earlier.shape) < missing] = np.nan
    later[random.random(later.shape).argsort(axis=1) >= taken] = np.nan
    return History(EarlierMarks(earlier, SUBJECTS, classes=classes), later, ELECTIVES, classes)
