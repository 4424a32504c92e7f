"""The working by hand, against the figures of the code that grew the tree."""

import re
from io import BytesIO
from math import log2

import numpy as np
import pandas as pd
import pytest
from django.urls import reverse
from django.utils import translation
from openpyxl import load_workbook

from apps.jobs.models import JobFile
from apps.mining.methods import METHODS
from apps.studies.models import Study
from apps.studies.working.steps import explain_node, explain_reduct, load_small_table
from tests.studies.support import WORKED, run_table

FIGURES = {
    "Information gain": "gain",
    "Gain ratio": "gain_ratio",
    "Positive region": "positive_region",
    "Conflicts": "conflicts",
}


def by_calculator(formula):
    symbols = {"−": "-", "×": "*", "²": "**2", "log₂": "log2"}
    return eval(re.sub("|".join(symbols), lambda found: symbols[found[0]], formula.text), {"log2": log2})


@pytest.mark.parametrize("method", METHODS)
def test_each_formula_gives_the_figure_that_the_method_used(cast, sign_in, run_jobs, method):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"a": random.integers(0, 21, 40) / 2, "b": random.choice(list("pqr"), 40)})
    answers = np.where(frame.a + random.normal(0, 2, 40) > 5, "x", np.where(frame.b == "p", "y", "z"))
    content = frame.mask(random.random(frame.shape) < 0.1).assign(c=answers).to_csv(index=False).encode()
    kind = "positive-region" if method == "founding" else "pairs"
    study = run_table(sign_in(cast.teacher), run_jobs, content, method=method, max_depth=3, reduct_kind=kind)
    table, checked = load_small_table(study), 0
    with translation.override("en"):
        for node, working in study.workings.values_list("node", "figures"):
            before, *trials = explain_node(study, table, node, working)[1].trials
            assert [each.value for each in before.formulas] == pytest.approx(
                [working.entropy, working.conflicts], abs=0.01
            )
            scores = {score.name: score for score in working.attributes}
            for trial in trials:
                for formula in trial.formulas:
                    assert by_calculator(formula) == pytest.approx(formula.value, abs=0.01)
                    if formula.name in FIGURES:
                        used = getattr(scores[trial.title], FIGURES[formula.name])
                        assert formula.value == pytest.approx(used, rel=1e-4, abs=1e-4)
                        checked += 1
        reduct = study.reducts.reduct
        steps = explain_reduct(study, table)[1]
    assert checked >= 5
    assert [[by_calculator(trial.formulas[0]) for trial in step.trials] for step in steps] == [
        [reduct.start],
        *(list(step.scores.values()) for step in reduct.steps),
    ]


def test_only_the_owner_sees_single_rows(cast, sign_in, run_jobs):
    study = run_table(sign_in(cast.teacher), run_jobs, (WORKED / "electives-7.csv").read_bytes())
    Study.objects.update(is_shared=True)
    for person in (cast.teacher, cast.principal):
        client = sign_in(person)
        client.post(reverse("studies:working_file", args=[study.pk]))
        run_jobs()
        book = load_workbook(BytesIO(JobFile.objects.get(job__owner=person).content))
        pages = [client.get(f"{study.get_absolute_url()}{tab}/").text for tab in ("nodes/0", "reducts")]
        shown = [
            *("{3, 6}" in text for text in [*pages, str([list(sheet.values) for sheet in book])]),
            *('id="rows"' in text for text in pages),
            "The table" in book.sheetnames,
        ]
        assert shown == [person == cast.teacher] * 6
