import json
from random import Random

import numpy as np
import pandas as pd
import pytest

from apps.demo.pupils import LOWER_SUBJECTS, Pupil
from tests.shared_data import SHARED, needs_shared_data
from tests.support.sites import Site

CONTENTS = """
import json
from apps.comparison.models import CrossTest, ExamFigure
from apps.electives.models import Batch
from apps.imports.models import Import, StudentChange
from apps.students.models import Revision, Student
from apps.studies.models import Study
print(json.dumps({
    "students not from a file": Student.objects.count() - StudentChange.objects.filter(is_new=True).count(),
    "marks not from a file": Revision.objects.count() - Import.objects.exclude(revision=None).count(),
    "bases": sorted(set(Batch.objects.values_list("basis", flat=True))),
    "origins": sorted(set(Batch.objects.values_list("outlook__origin", flat=True))),
    "studies": sorted(Study.objects.values_list("kind", flat=True)),
    "has a cross test": bool(CrossTest.objects.get().scores),
    "has progress": ExamFigure.objects.exclude(entrance_sums=None).exists(),
}))
"""


def correlations(marks):
    """(students, terms, subjects) → of two subjects and of a subject with itself: within a year, and a year apart."""
    scores = (marks - marks.mean(axis=0)) / marks.std(axis=0)
    found = []
    for first, second in [((0, 2), (1, 3)), ((0, 1), (2, 3))]:
        pairs = np.einsum("nts,ntu->su", scores[:, first], scores[:, second]) / (2 * len(marks))
        found += [pairs[~np.eye(len(pairs), dtype=bool)].mean(), pairs.diagonal().mean()]
    return found


@needs_shared_data
def test_invented_marks_correlate_as_a_real_schools_do():
    table = pd.read_excel(SHARED / "data/history/former-students-8-terms.xlsx", engine="calamine")
    table = table.drop_duplicates(["Mã học sinh", "Kỳ"]).sort_values(["Mã học sinh", "Kỳ"])
    real = table.loc[:, "Toán":"C.nghệ"].to_numpy(float).reshape(800, 8, -1)
    random, invented = Random(0), []
    for pupil in (Pupil(random) for _ in range(2000)):
        for _year in range(2):
            pupil.grow_a_year()
            invented += [list(pupil.marks(LOWER_SUBJECTS).values()) for _term in range(2)]
    expected = np.mean([correlations(real[:, start : start + 4]) for start in (0, 2, 4)], axis=0)
    assert correlations(np.reshape(invented, (2000, 4, -1))) == pytest.approx(expected, abs=0.04)


def test_the_demo_comes_from_uploads_and_shows_every_way_to_advise(demo_folder):
    assert json.loads(Site(demo_folder).python(CONTENTS)) == {
        "students not from a file": 0,
        "marks not from a file": 0,
        "bases": ["aptitude", "outlook"],
        "origins": ["department", "history", "nearest_step"],
        "studies": ["table", "warning"],
        "has a cross test": True,
        "has progress": True,
    }
