import unicodedata
from itertools import pairwise

from apps.core.vietnamese import fold, name_order


def test_names_sort_by_given_name_in_the_vietnamese_alphabet():
    ordered = [
        "Lê An",
        "Vũ An",
        "Lê Anh",
        "Lê Ánh",
        "Lê Ân",
        "Lê Dũng",
        "Lê Đạt",
        "Lê Hoa",
        "Lê Hòa",
        "Lê Hồng",
        "Lê Hơn",
    ]
    assert all(name_order(first) < name_order(second) for first, second in pairwise(ordered))


def test_numbered_students_sort_by_number():
    assert name_order("Học sinh 9") < name_order("Học sinh 10")


def test_folding_ignores_accents_case_and_composition():
    assert fold(unicodedata.normalize("NFD", " ĐẶNG  Thị Ưng")) == fold("Đặng thị ưng") == "dang thi ung"
