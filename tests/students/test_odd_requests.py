"""Addresses and forms as a slip of the hand or an old tab would send them. On SQLite too, whose limits are lower."""

HUGE = "9" * 30
QUERIES = [
    "q=" + "a+" * 1500,
    "q=%00&group=%00&kind=%00&year=%00&years=%00&language=%00&page=-1&sort=%00",
    f"page={HUGE}&year={HUGE}&student={HUGE}&actor={HUGE}&teacher={HUGE}&group=class-{HUGE}",
    "since=0001-01-01&until=9999-12-31",
]
FORM = {f"{name}-{'9' * 18}": "x\0" for name in ("code", "same", "consent", "was")} | {"names": "10Z"}
SET_UP = """
from apps.ops import server; server.migrate()
from apps.students.models import AdmissionList
from tests.support.cast import Cast
cast = Cast()
print(cast.student.pk, AdmissionList.objects.create(school=cast.school, year=2050).pk)
"""


def test_each_odd_request_has_its_answer(make_site):
    site = make_site()
    student, admitted = site.python(SET_UP).split()[-2:]
    # The statuses of a GET and of a POST.
    answers = {
        "/students/": (200, 200),
        "/students/export/": (200, 200),
        "/students/duplicates/": (200, 200),
        f"/students/{student}/": (200, 200),
        f"/students/{student}/marks/": (200, 302),
        f"/students/{student}/merge/": (200, 200),
        f"/students/{student}/merge/{HUGE}/": (302, 302),  # as after Back or a second press
        f"/students/{student}/is-not/{HUGE}/": (405, 404),
        f"/students/admitted/{admitted}/codes/": (200, 302),
        "/school/": (200, 302),
        f"/school/new-year/{HUGE}/": (404, 404),
        f"/people/{HUGE}/link/": (404, 404),
        "/imports/history/": (200, 200),
        "/imports/coverage/": (200, 200),
        f"/imports/{HUGE}/": (404, 404),
        "/privacy/": (200, 200),
        "/privacy/consent/": (200, 302),
        "/privacy/leavers/": (200, 200),
    }
    refuse_a_wrong_year = (f"/students/{student}/marks/", "/school/")
    session = site.start().session("principal")

    def ask(url):
        replies = session.get(url, allow_redirects=False), session.post(url, FORM, allow_redirects=False)
        return tuple(reply.status_code for reply in replies)

    wrong = [
        (path, query[:20], statuses)
        for path, answer in answers.items()
        for query in QUERIES
        if (statuses := ask(f"{site.url}{path}?{query}"))
        != ((404, 404) if path in refuse_a_wrong_year and "year=" in query else answer)
    ]
    assert not wrong
