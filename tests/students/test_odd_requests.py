"""Addresses and forms as a slip of the hand or an old tab would send them. On SQLite too, whose limits are lower."""

HUGE = "9" * 30
QUERIES = [
    "q=" + "a+" * 1500,
    "q=%00&group=%00&kind=%00&year=%00&years=%00&language=%00&page=-1",
    f"page={HUGE}&year={HUGE}&student={HUGE}&actor={HUGE}&teacher={HUGE}&group=class-{HUGE}",
    "since=0001-01-01&until=9999-12-31",
]


def test_no_odd_request_is_a_server_error(embedded_site):
    student, admitted = embedded_site.python(
        "from apps.students.models import *\n"
        "student = Student.objects.filter(school__staff__username='principal').first()\n"
        "print(student.pk, AdmissionList.objects.create(school=student.school, year=2050).pk)"
    ).split()
    paths = [
        "/students/",
        "/students/duplicates/",
        f"/students/{student}/",
        f"/students/{student}/marks/",
        f"/students/{student}/merge/",
        f"/students/{student}/merge/{HUGE}/",
        f"/students/{student}/is-not/{HUGE}/",
        f"/students/admitted/{admitted}/codes/",
        "/school/",
        f"/school/new-year/{HUGE}/",
        f"/people/{HUGE}/link/",
        "/privacy/",
        "/privacy/consent/",
        "/privacy/leavers/",
    ]
    form = {f"{name}-{'9' * 18}": "x\0" for name in ("code", "same", "consent", "was")} | {"names": "10Z"}
    session = embedded_site.session("principal")
    for url in (f"{embedded_site.url}{path}?{query}" for path in paths for query in QUERIES):
        assert session.get(url).status_code < 500, url
        assert session.post(url, form).status_code < 500, url
