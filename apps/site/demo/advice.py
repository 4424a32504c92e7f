"""A model in use for every invented school, the advice that it gives, and reviews at different stages."""

from random import Random

from apps.electives.advising import advise
from apps.electives.listing import BY_NAME
from apps.electives.models import Batch, Doubt
from apps.electives.offer import ENTRANCE_LINKS, save_links, save_offer
from apps.electives.review import accept, add_comment, override
from apps.electives.scoring import in_order
from apps.modeling.recipes import LabelKind
from apps.modeling.survey import suggest_recipe
from apps.modeling.training import train
from apps.schools.models import School, User
from apps.site.demo.admissions import add_admissions
from apps.site.demo.pupils import APTITUDES, COMBINATIONS
from apps.students.catalogue import UPPER_SECONDARY_ELECTIVES
from apps.students.groups import Group
from apps.students.models import Assignment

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


def add_advice(principal: User) -> None:
    school = principal.school
    assert school is not None
    random = Random(school.code)
    is_main = school.level == School.Level.BOTH
    if school.level != School.Level.UPPER:
        save_offer(school, principal, 9, APTITUDES, 1)
        eighth = _train(school, principal, Group(school.year, 8), LabelKind.APTITUDE)
        _review(advise(school, principal, eighth, 9), principal, random, share=0 if is_main else 0.9)
    if school.level == School.Level.LOWER:
        _train(school, principal, Group(school.year, 9), LabelKind.APTITUDE)
        return

    taught = {subject for combination in COMBINATIONS for subject in combination}
    save_offer(school, principal, 10, [key for key in UPPER_SECONDARY_ELECTIVES if key in taught], 4)
    if not is_main:
        save_links(school, principal, ENTRANCE_LINKS)
    group = Group(school.year, 9) if is_main else add_admissions(school, principal, random)
    batch = advise(school, principal, _train(school, principal, group, LabelKind.OUTCOME, compare=is_main), 10)
    _review(batch, principal, random, share=0.4 if is_main else random.uniform(0.6, 1))
    if is_main:
        _comment(batch)


def _train(school: School, principal: User, group: Group, kind: LabelKind, *, compare: bool = False) -> Group:
    train(school, principal, suggest_recipe(school, group, kind.value), compare=compare)
    return group


def _review(batch: Batch, principal: User, random: Random, share: float) -> None:
    """Decide about this share of the advice. An override swaps in electives from further down."""
    accepted = set()
    for recommendation in batch.recommendations.order_by(*BY_NAME):
        if random.random() >= share:
            continue
        if recommendation.doubt == Doubt.MISSING or random.random() < OVERRIDDEN_SHARE:
            ranked = in_order(batch.electives, recommendation.scores)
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
