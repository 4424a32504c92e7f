"""Advice in every invented school, with reviews at different stages."""

from random import Random

from apps.demo.pupils import APTITUDES, COMBINATIONS
from apps.demo.workbooks import JUDGED_IN_GRADE
from apps.electives.computing.batches import advise
from apps.electives.computing.scores import in_order
from apps.electives.display.group_list import BY_NAME
from apps.electives.models import Batch, Doubt
from apps.electives.offer import save_offer
from apps.electives.review import accept, add_comment, override
from apps.mining.options import TreeOptions
from apps.modeling.dataset.available_marks import suggest_recipe
from apps.modeling.training.school_model import train
from apps.schools.models import School, User
from apps.students.classes.groups import Group
from apps.students.models import Assignment
from apps.students.subjects.catalogue import UPPER_SECONDARY_ELECTIVES

REASONS = [
    "Đã trao đổi với phụ huynh: em có định hướng nghề nghiệp rõ ràng và muốn theo các môn này.",
    "Giáo viên bộ môn đánh giá em tiến bộ nhanh; điểm học kì 1 chưa phản ánh hết năng lực.",
    "Em nghỉ ốm dài ngày trong học kì 1. Nhà trường chọn theo kết quả năm trước và nguyện vọng của em.",
]
COMMENTS = [
    "Em rất thích làm thí nghiệm và thường ở lại hỏi thêm sau giờ học.",
    "Gia đình muốn em theo khối D. Đề nghị nhà trường gặp phụ huynh trước khi quyết định.",
    "Em học đều các môn và chưa có định hướng rõ ràng.",
]
OVERRIDDEN_SHARE = 0.12
TAUGHT_ELECTIVES = [key for key in UPPER_SECONDARY_ELECTIVES if any(key in each for each in COMBINATIONS)]


def advise_on_electives(school: School, principal: User) -> None:
    """By the outlook: grade 9 or, in a school that begins with grade 10, next year's admission list."""
    random = Random(school.code)
    save_offer(school, principal, 10, TAUGHT_ELECTIVES, 4)
    if school.level == School.Level.UPPER:
        admitted = Group(school.year + 1, 10, is_admission_list=True)
        _review(advise(school, principal, admitted, 10), principal, random, share=random.uniform(0.6, 1))
        return
    batch = advise(school, principal, Group(school.year, 9), 10)
    _review(batch, principal, random, share=0.4)
    _comment(batch)


def advise_on_aptitudes(school: School, principal: User) -> None:
    """Grade 8, by a tree of what teachers recorded."""
    eighth = Group(school.year, JUDGED_IN_GRADE)
    save_offer(school, principal, 9, APTITUDES, 1)
    train(school, principal, suggest_recipe(school, eighth), TreeOptions("c45", min_leaf=10), compare=False)
    share = 0 if school.level == School.Level.BOTH else 0.9
    _review(advise(school, principal, eighth, 9), principal, Random(school.code), share)


def _review(batch: Batch, principal: User, random: Random, share: float) -> None:
    """Decide about this share of the advice. An override swaps in electives from further down."""
    accepted = set()
    for recommendation in batch.recommendations.order_by(*BY_NAME):
        if random.random() >= share:
            continue
        if recommendation.doubt == Doubt.MISSING or random.random() < OVERRIDDEN_SHARE:
            ranked = list(dict.fromkeys([*in_order(batch.electives, recommendation.scores), *batch.electives]))
            chosen = [*ranked[: batch.takes - 1], random.choice(ranked[batch.takes :])]
            override(principal, recommendation, recommendation.token, chosen, random.choice(REASONS))
        else:
            accepted.add(recommendation.token)
    accept(batch.school, principal, batch.recommendations.all(), accepted)


def _comment(batch: Batch) -> None:
    """Homeroom teachers speak up on their most doubtful students."""
    for homeroom in Assignment.objects.filter(subject="", school_class__year=batch.cohort_year).order_by("pk"):
        theirs = batch.recommendations.filter(student__enrolments__school_class=homeroom.school_class)
        for recommendation, text in zip(theirs.order_by("margin", "pk"), COMMENTS, strict=False):
            add_comment(homeroom.teacher, recommendation.student, text)
