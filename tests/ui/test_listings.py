import re
from datetime import date
from typing import NamedTuple

import pytest
from django import forms
from django.http import QueryDict
from django.template import engines
from django.utils import translation

from apps.schools.models import Department
from apps.ui.filters import FilterForm
from apps.ui.forms import DayField, NameField
from apps.ui.listings import Column, Listing


class Pupil(NamedTuple):
    name: str
    mark: float | None
    born: date | None = None


PUPILS = [Pupil("Đào", 7.125, date(2011, 3, 2)), Pupil("<b>Em</b>", None), Pupil("Ánh", 9.0), Pupil("Chi", 7.125)]
COLUMNS = [
    Column("Name", "name", key="name", link=lambda pupil: '/?a="', is_row_heading=True),
    Column("Mark", "mark", key="mark", decimals=2),
    Column("Born", "born", only="page"),
    Column("Initial", lambda pupil: pupil.name[0], only="file"),
]


def draw(rf, listing, query=""):
    page = engines["django"].from_string('{% listing shown "results" %}None{% endlisting %}')
    return page.render({"shown": listing}, rf.get(f"/?{query}"))


@pytest.mark.parametrize(
    ("sort", "initials"), [("", "Đ<ÁC"), ("name", "<ÁCĐ"), ("mark", "ĐCÁ<"), ("-mark", "ÁĐC<"), ("born", "Đ<ÁC")]
)
def test_page_and_file_have_one_order_with_blanks_last(rf, sort, initials):
    listing = Listing("Pupils", COLUMNS, PUPILS)
    assert "".join(row[2] for row in listing.as_table(QueryDict(f"sort={sort}")).rows) == initials
    assert "".join(re.findall(r'&quot;">(.)', draw(rf, listing, f"sort={sort}"))) == initials.replace("<", "&")


def test_text_is_escaped_and_numbers_are_rounded_alike_on_page_and_in_file(rf):
    listing = Listing("Pupils", COLUMNS, PUPILS)
    with translation.override("vi"):
        page = draw(rf, listing)
    assert "<b>" not in page and "&lt;b&gt;Em" in page
    assert ">7,13<" in page and ">9,00<" in page and ">02/03/2011<" in page and "Initial" not in page
    table = listing.as_table(QueryDict())
    assert (table.header, table.rows[0]) == (["Name", "Mark", "Initial"], ["Đào", 7.13, "Đ"])
    assert draw(rf, Listing("Pupils", COLUMNS, [], totals=PUPILS[:1])) == "None"


def test_a_queryset_is_sorted_and_paged_by_the_database(rf, db, django_assert_num_queries):
    Department.objects.bulk_create(Department(name=f"D{number}") for number in range(5))
    prepared = []
    rows = Department.objects.filter(name__regex=r"^D\d$")
    listing = Listing(
        "All", [Column("Name", "name", key="name")], rows, page_size=2, prefix="d-", prepare=prepared.extend
    )
    with django_assert_num_queries(2):
        page = draw(rf, listing, "d-sort=-name&d-page=2&q=x")
    assert re.findall(r">(D\d)<", page) == [each.name for each in prepared] == ["D2", "D1"]
    assert 'href="?d-sort=name&amp;q=x"' in page and 'href="?d-sort=-name&amp;d-page=3&amp;q=x"' in page


class Search(FilterForm):
    q = NameField(widget=forms.SearchInput)
    since = DayField()


def test_a_filter_falls_back_where_the_link_is_stale_and_shows_what_was_mistyped():
    form = Search(QueryDict("q=+An+&since=soon&grade=99&year=2026&subject=b&subject=x&subject=a"))
    assert form.choose("grade", "Grade", {10: "Ten", 11: "Eleven"}, default=11) == 11
    assert form.choose("year", "Year", {None: "All", 2026: "2026-2027"}) == 2026
    assert form.choose("area", "Area", {None: "All", "x": "X"}) is None
    assert form.choose_many("subject", "Subjects", {"a": "A", "b": "B"}) == ["b", "a"]
    assert (form.value("q"), form.value("since"), list(form.errors)) == ("An", None, ["since"])
    assert form.data.urlencode() == "q=+An+&since=soon&grade=11&year=2026&subject=b&subject=a&area="
    assert '<option value="11" selected' in str(form)
