"""A province's pages: comparisons beside the direct GROUP BY, and a school's own pages with and without neighbours."""

import math
import time
from collections.abc import Callable, Collection, Iterator
from functools import partial
from io import BytesIO
from itertools import product
from typing import NamedTuple

import psutil
from django.db import connection
from django.test import Client
from django.urls import reverse
from django_scopes import scope
from openpyxl import load_workbook

from apps.comparison.elective_counts import ELECTIVES
from apps.comparison.marks.queries import read_figures
from apps.comparison.marks.slices import Slice
from apps.comparison.marks.small_groups import FEWEST
from apps.core.periods import Period
from apps.rounds.models import Entry
from apps.schools.models import School, User
from apps.students.marks.cards import CardUpdate, undo_marks, write_marks
from apps.students.models import ReportCard, Revision
from benchmarks.province_data import CHOOSING, NOW, SUBJECTS, YEARS, Province
from benchmarks.timing import best_seconds, duration, print_table

PERIOD, GRADE = Period(NOW, "1"), 10
OWN_PAGES = [
    *("home:home", "students:list", "students:classes", "imports:upload", "imports:coverage"),
    *("modeling:list", "modeling:train", "electives:overview", "rounds:list", "studies:warnings"),
]


class View(NamedTuple):
    """A page, and the marks that it needs."""

    name: str
    page: str
    subjects: Collection[str] = ("physics",)
    years: Collection[int] = (NOW,)
    kinds: Collection[str] = ("average",)
    subject: str = "physics"


VIEWS = [
    View("Ranking", "marks"),
    View("Ranking in all subjects", "marks", SUBJECTS, subject="all"),
    View("Report to print", "report", SUBJECTS),
    View("Heat map", "heat_map", SUBJECTS),
    View("Distribution", "distribution"),
    View("Over the years", "trends", years=YEARS),
    View("Report against exam", "strictness", kinds=("average", "final")),
    View("Five side by side", "side_by_side", SUBJECTS),
    View("A school against the province", "own_school", SUBJECTS),
]


def group_by(view: View) -> dict[tuple, tuple[int, float, float]]:
    """Each school's count, mean and deviation from the report cards: no completeness, no bands and no page."""
    with connection.cursor() as cursor:
        cursor.execute(
            """
            SELECT school_id, year, kind, subject, count(*), avg(mark), stddev_samp(mark)
            FROM students_reportcard, unnest(%s::text[]) subject, LATERAL (SELECT (marks -> subject)::float) AS _(mark)
            WHERE year = ANY(%s) AND term = %s AND kind = ANY(%s) AND grade = %s AND mark IS NOT NULL
            GROUP BY 1, 2, 3, 4 HAVING count(*) >= %s""",
            [list(view.subjects), list(view.years), PERIOD.term, list(view.kinds), GRADE, FEWEST],
        )
        return {row[:4]: row[4:] for row in cursor.fetchall()}


def read(province: Province, view: View) -> dict[tuple, tuple[int, float, float]]:
    """The same, as the pages read it."""
    ids = [school.pk for school in province.schools]
    periods = [PERIOD._replace(year=year, kind=kind) for year in view.years for kind in view.kinds]
    part = Slice(GRADE, list(product(periods, view.subjects)), ids)
    figures = read_figures(part)
    return {
        (school, period.year, period.kind, subject): (figure.students, figure.mean, figure.deviation)
        for (row, school), (column, (period, subject)) in product(enumerate(ids), enumerate(part.columns))
        if (figure := figures.at(row, column))
    }


def opener(user: User, url: str, query: dict | None = None) -> Callable[[], bytes]:
    client = Client(SERVER_NAME="127.0.0.1")
    client.force_login(user, "apps.schools.backend.StaffBackend")

    def open_page() -> bytes:
        with scope():
            response = client.get(url, query, follow=True)
        assert response.status_code == 200, url
        return response.content

    return open_page


def compare_views(province: Province, server: psutil.Process) -> None:
    query = {"period": PERIOD.key, "grade": GRADE}

    def rows() -> Iterator[list[str]]:
        for view in VIEWS:
            user = User.objects.get(username="principal0") if view.page == "own_school" else province.admin
            picked = {"school": [each.pk for each in province.schools[:5]]} if view.page == "side_by_side" else {}
            page = opener(user, reverse(f"comparison:{view.page}"), query | picked | {"subject": view.subject})
            page()
            is_same = _are_same(read(province, view), group_by(view))
            (ours, our_cpu), (direct, direct_cpu) = _time(page, 20, server), _time(partial(group_by, view), 3, server)
            yield [view.name, *map(duration, (ours, our_cpu, direct, direct_cpu)), "yes" if is_same else "NO"]

    with_database = "Its processor time, with the database's"
    header = ["View", "Whole page", with_database, "GROUP BY alone", "Its processor time", "Same numbers"]
    print_table("Comparisons, beside the direct GROUP BY over report cards", header, rows())


def check_changes(province: Province) -> None:
    """The heat map's export against the report cards, as one school's marks change."""
    school, view = province.schools[0], VIEWS[3]
    cards = ReportCard.objects.filter(school=school, grade=GRADE, **PERIOD._asdict())
    students = list(cards.values_list("student", flat=True))
    query = {"period": PERIOD.key, "grade": GRADE, "subjects": "math", "format": "xlsx"}
    export = opener(province.admin, reverse("comparison:heat_map"), query)

    def write(student_ids: list[int], mark: float) -> Revision:
        revision = Revision.objects.create(school=school)
        write_marks(revision, [CardUpdate(student, PERIOD, {"math": mark}) for student in student_ids])
        return revision

    def row(step: str) -> list[str]:
        direct = group_by(view)
        shown = next(row[3] for row in load_workbook(BytesIO(export())).worksheets[0].values if row[0] == school.name)
        is_same = _are_same(read(province, view), direct)
        return [step, f"{shown:.2f}", f"{direct[school.pk, NOW, 'average', 'math'][1]:.2f}", "yes" if is_same else "NO"]

    def rows() -> Iterator[list[str]]:
        yield row("At first")
        imported = write(students, 9.5)
        yield row("A grade's marks replaced")
        undo_marks(imported)
        yield row("That undone")
        write(students[:1], 0)
        yield row("One mark edited")

    header = ["Step", "One school's mean, as exported", "By GROUP BY", "Same for every school and subject"]
    print_table("The numbers after changes", header, rows())


def time_electives(province: Province, server: psutil.Process) -> None:
    count = partial(ELECTIVES.make, province.department.pk, CHOOSING.year + 1, CHOOSING.grade + 1)
    count().save()
    page = opener(province.admin, reverse("comparison:electives"))
    assert province.schools[0].name in page().decode()
    rows = [
        ("The page", *_time(page, 20, server)),
        ("The job that counts, at most every ten minutes", *_time(count, 3, server)),
    ]
    title = f"Electives of {Entry.objects.count():,} students with advice, a wish and a seat"
    header = ["Work", "By the clock", "Processor time, with the database's"]
    print_table(title, header, [(name, *map(duration, times)) for name, *times in rows])


def own_urls(school: School) -> dict[str, str]:
    entry = Entry.objects.filter(school=school).earliest("pk")
    arguments = dict.fromkeys(OWN_PAGES, ()) | {
        **dict.fromkeys(["students:student", "electives:student", "rounds:student"], (entry.student_id,)),
        **dict.fromkeys(["rounds:wishes", "rounds:lists"], (entry.round_id,)),
        "electives:group": (CHOOSING.key,),
    }
    return {name: reverse(name, args=each) for name, each in arguments.items()}


def time_own_pages(province: Province, alone: str, shared: str) -> None:
    urls = own_urls(province.schools[0])

    def time_in(database: str, url: str) -> float:
        connection.close()
        connection.settings_dict["NAME"] = database
        page = opener(User.objects.get(username="principal0"), url)
        return best_seconds(page, repeats=8, budget=0.3, clock=time.perf_counter)

    def rows() -> Iterator[list[str]]:
        for name, url in urls.items():
            # In turns, so that a busy moment does not fall on one side alone.
            turns = [[time_in(database, url) for database in (alone, shared)] for _ in range(3)]
            one, many = map(min, zip(*turns, strict=True))
            yield [name, duration(one), duration(many), f"{many / one:.2f}"]

    print_table("A school's own pages", ["Page", "One school", f"{len(province.schools)} schools", "Ratio"], rows())


def _time(work: Callable[[], object], repeats: int, server: psutil.Process) -> tuple[float, float]:
    """The best time by the clock, and the mean processor time of this process and the database's together."""

    def spent() -> float:
        time.sleep(0.2)  # until the query's parallel workers have ended, and count among the server's children
        return time.process_time() + sum(sum(each.cpu_times()[:4]) for each in (server, *server.children()))

    before = spent()
    best = best_seconds(work, repeats=repeats, budget=math.inf, clock=time.perf_counter)
    return best, (spent() - before) / repeats


def _are_same(ours: dict[tuple, tuple], direct: dict[tuple, tuple]) -> bool:
    pairs = (pair for key in direct for pair in zip(ours[key], direct[key], strict=True))
    return bool(direct) and ours.keys() == direct.keys() and all(math.isclose(*pair, abs_tol=1e-6) for pair in pairs)
