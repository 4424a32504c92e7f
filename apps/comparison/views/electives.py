from django.http import HttpResponse

from apps.comparison.elective_counts import list_electives, read_counts, read_intakes, subjects_in
from apps.comparison.marks.selection import NAMES, SchoolFilter, grade_name
from apps.comparison.views.answers import answer
from apps.core.periods import year_label
from apps.schools.access import DEPARTMENT, UserRequest, allow


@allow(DEPARTMENT)
def electives(request: UserRequest) -> HttpResponse:
    schools, query = SchoolFilter(request.user.department_id, request.GET), request.GET.copy()
    intakes = {f"{year}:{grade}": (year, grade) for year, grade in read_intakes(list(schools.all))}
    if not intakes:
        return answer(request, "comparison/electives.html", [], query, [], {})
    if query.get("intake") not in intakes:
        query["intake"] = next(iter(intakes))
    counts = read_counts(list(schools.matching), *intakes[str(query["intake"])])
    subjects = {key: NAMES[key] for key in subjects_in(counts.values())}
    if query.get("subject") not in subjects:
        query["subject"] = next(iter(subjects), "")
    names = {key: f"{grade_name(grade)} · {year_label(year)}" for key, (year, grade) in intakes.items()}
    listings = list_electives(counts, schools, str(query["subject"]))
    context = {"schools": schools, "intakes": names, "subjects": subjects}
    caption = [names[str(query["intake"])], *schools.caption]
    return answer(request, "comparison/electives.html", listings, query, caption, context)
