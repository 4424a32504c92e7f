from apps.jobs.workers import run_next
from apps.studies.models import Study
from tests.studies.support import WORKED, add_last_year, run_table, run_warning
from tests.support.access import ALL_STAFF, PRINCIPAL, PRINCIPALS, SCHOOL_STAFF, SIGNED_IN, Rule
from tests.support.cast import give_marks
from tests.support.clients import client_of


def table(*more, shared=False):
    def make(cast):
        study = run_table(client_of(cast.principal), run_next, (WORKED / "electives-7.csv").read_bytes())
        Study.objects.update(is_shared=shared)
        return [study.pk, *more]

    return make


def shared_warning(cast):
    add_last_year(cast)
    give_marks({student: {"math": 2.0} for student in (cast.student, cast.student_9b)})
    run_warning(client_of(cast.principal), run_next)
    Study.objects.update(is_shared=True)
    return [Study.objects.get().pk]


RULES = {
    "studies:list": Rule(SIGNED_IN),
    **{f"studies:{name}": Rule(PRINCIPAL, table()) for name in ("study", "tree_file", "reducts")},
    **{
        f"studies:{name}": Rule(SCHOOL_STAFF, table(shared=True))
        for name in ("new_cases", "rules_file", "working_file")
    },
    **{f"studies:{name}": Rule(PRINCIPAL, table(shared=True)) for name in ("set_up", "share", "delete")},
    "studies:example": Rule(SIGNED_IN, lambda cast: ["electives-7"]),
    "studies:node": Rule(SCHOOL_STAFF, table(0, shared=True)),
    "studies:warnings": Rule(ALL_STAFF),
    "studies:new_warning": Rule(PRINCIPALS),
    "studies:flagged": Rule(SCHOOL_STAFF, shared_warning),
    "studies:list_size": Rule(PRINCIPAL, shared_warning),
    "studies:export": Rule(SCHOOL_STAFF, shared_warning),
}
