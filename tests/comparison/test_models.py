from collections import Counter

import numpy as np
from django.urls import reverse
from django_scopes import scope

from apps.comparison.across_schools.pooled_training import blur_tree, sample
from apps.comparison.models import CrossTest, PooledModel
from apps.jobs.models import Job
from apps.mining.prediction import predict
from apps.mining.trees.features import Feature, Kind
from apps.mining.trees.stored import Node, Split, assemble
from apps.modeling.dataset.available_marks import suggest_recipe
from apps.modeling.models import StoredModel
from apps.modeling.training.school_model import train
from apps.students.classes.groups import Group
from apps.students.marks.cards import CardUpdate, write_marks
from apps.students.models import Revision, Student, Subject
from tests.comparison.support import TERM, add_pooled_model, add_school, rows_of, sheets_of, text_of
from tests.modeling.cohorts import add_labelled, by_threshold
from tests.support.cast import YEAR

POOL = {"grade": 8, "term": "1", "answer": "aptitude"}


def the_other_way(marks, random):
    return "math" if by_threshold(marks, random) == "literature" else "literature"


def double_the_scale(school, marks):
    Subject.objects.filter(school=school).update(top_mark=20)
    doubled = [CardUpdate(each.pk, TERM, {key: 2 * mark for key, mark in own.items()}) for each, own in marks.items()]
    write_marks(Revision.objects.create(school=school), doubled)


def test_a_model_is_listed_and_tested_on_other_schools(cast, admin, run_jobs):
    add_labelled(cast.school, by_threshold, 203)
    with scope(school=cast.school.pk):
        train(cast.school, cast.principal, suggest_recipe(cast.school, Group(YEAR, 8)), compare=False)
    add_labelled(cast.other_school, the_other_way, 100, seed=1)
    twenty, tiny = add_school(cast.department, "Twenty"), add_school(cast.department, "Tiny")
    double_the_scale(twenty, add_labelled(twenty, by_threshold, 100, seed=2))
    add_labelled(tiny, by_threshold, 9)
    add_labelled(add_school(cast.other_admin.department, "Elsewhere"), by_threshold, 50)

    models, kept, _ = sheets_of(admin, "models")
    assert models[cast.school.name]["Students"] == 200 and models[cast.school.name]["Accuracy (%)"] > 80
    assert kept[cast.school.name]["Natural science"] == 1

    admin.post(reverse("comparison:start_cross_test", args=[8]))
    run_jobs()
    test = CrossTest.objects.get()
    accuracy = {name: row[cast.school.name] for name, row in sheets_of(admin, "cross_test", test.pk)[0].items()}
    assert accuracy.keys() == {cast.school.name, cast.other_school.name, "Twenty"}
    assert accuracy[cast.school.name] == models[cast.school.name]["Accuracy (%)"]
    assert (accuracy["Twenty"], accuracy[cast.other_school.name]) == ("≥ 89", "≤ 11")
    assert "▼" in text_of(admin.get(test.get_absolute_url()))


def test_a_school_without_history_adopts_the_pooled_model(cast, admin, sign_in, run_jobs):
    first, twenty = add_school(cast.department, "First"), add_school(cast.department, "Twenty")
    planted = list(add_labelled(first, by_threshold, 151))[:9]
    Student.objects.filter(pk__in=[each.pk for each in planted]).update(aptitude="Cờ vây")
    double_the_scale(twenty, add_labelled(twenty, by_threshold, 150, seed=1))
    add_labelled(add_school(cast.other_admin.department, "Elsewhere"), the_other_way, 400)
    admin.post(reverse("comparison:pool"), POOL)
    run_jobs()
    pooled = PooledModel.objects.get()
    assert (pooled.schools, pooled.model.students, pooled.model.source) == (2, 290, "tree")
    assert "Cờ vây" not in str(pooled.version)
    tree = pooled.model.tree
    assert (tree.rows >= 10).all() and (tree.rows % 10 == 0).all()
    assert all(count % 10 == 0 for row in pooled.model.report.evaluation.confusion for count in row)

    principal, adopt = sign_in(cast.principal), reverse("comparison:adopt_model", args=[pooled.pk])
    assert principal.get(pooled.get_absolute_url()).status_code == principal.post(adopt).status_code == 404
    admin.post(reverse("comparison:offer_model", args=[pooled.pk]), {"offer": ""})
    for _ in range(2):
        assert principal.post(adopt, follow=True).status_code == 200
    adopted = StoredModel.objects.get(school=cast.school, use__grade=8, number=1)
    frame = adopted.inputs.frame([{"natural_science": 9}, {"natural_science": 4}])
    assert list(predict(adopted.tree, frame).labels) == ["math", "literature"]
    assert rows_of(admin, "models")[cast.school.name]["Accuracy (%)"] is None


def test_a_school_on_another_scale_cannot_adopt(cast, sign_in):
    pooled = add_pooled_model(cast.admin)
    Subject.objects.filter(school=cast.school).update(top_mark=20)
    response = sign_in(cast.principal).post(reverse("comparison:adopt_model", args=[pooled.pk]), follow=True)
    assert "another scale" in text_of(response) and not StoredModel.objects.exists()


def test_pooling_needs_two_schools(cast, admin, run_jobs):
    for school, seed, state in ((cast.school, 0, "failed"), (cast.other_school, 1, "done")):
        add_labelled(school, by_threshold, 150, grade=9, seed=seed)
        admin.post(reverse("comparison:pool"), {**POOL, "grade": 9})
        run_jobs()
        assert Job.objects.latest("queued_at").state == state
    assert PooledModel.objects.get().model.verdict.marks_tell


def test_a_shared_tree_says_nothing_of_how_few_the_few_are():
    def shared(*leaves):
        root = Node(np.sum(leaves, axis=0), Split.THRESHOLD, Feature(Kind.COLUMN, ("x",)), 5, 0, [*map(Node, leaves)])
        return blur_tree(assemble("abc", root))

    assert shared([41, 1, 0], [3, 9, 22]).to_json() == shared([38, 0, 7], [7, 6, 18]).to_json()
    assert shared([41, 1, 0], [3, 9, 22]).weights.tolist() == [[45, 5, 20], [40, 0, 0], [5, 5, 20]]
    assert shared([21, 24, 0], [9, 8, 9.5]).predicted[1:].tolist() == [1, 2]


def test_the_sample_is_bounded_and_even():
    kept = sample(iter(range(100_000)), 2000)
    assert len(set(kept)) == 2000
    assert all(420 < count < 580 for count in Counter(number // 25_000 for number in kept).values())
