"""Every URL, as every role, as outsiders and signed out."""

from copy import deepcopy
from importlib import import_module
from pathlib import Path

import pytest
from django.db import transaction
from django.urls import URLResolver, get_resolver, reverse

from tests.support.access import ANYONE, CLASS_STAFF, PRINCIPAL

TESTS = Path(__file__).parent
RULES = {
    name: rule
    for file in sorted(TESTS.rglob("access.py"))
    if file.parent.name != "support"
    for name, rule in import_module(".".join(file.relative_to(TESTS.parent).with_suffix("").parts)).RULES.items()
}
MAY_SEE = {"student": CLASS_STAFF, "student_9b": PRINCIPAL, "other_student": {"other_principal", "other_teacher"}}


def url_names(resolver, namespace=""):
    for pattern in resolver.url_patterns:
        if isinstance(pattern, URLResolver):
            yield from url_names(pattern, pattern.namespace or namespace)
        else:
            yield f"{namespace}:{pattern.name}"


def is_refusal(response):
    sent_to_sign_in = response.status_code == 302 and response.url.startswith(reverse("schools:sign_in") + "?next=")
    return sent_to_sign_in or response.status_code in (403, 404)


def test_every_url_has_a_stated_rule():
    assert sorted(url_names(get_resolver())) == sorted(RULES)


@pytest.mark.parametrize("name", RULES)
def test_only_those_named_get_in_and_no_one_sees_anothers_student(name, cast, sign_in):
    rule = RULES[name]
    url = reverse(name, args=rule.arguments(cast))
    for person in sorted(ANYONE):
        client, responses = sign_in(getattr(cast, person, None)), []
        cookies = client.cookies
        for send in (client.get, client.post):
            client.cookies = deepcopy(cookies)
            with transaction.atomic():
                responses.append(send(url))
                transaction.set_rollback(True)
        answered = [response for response in responses if response.status_code != 405]
        if person in rule.who:
            assert any(not is_refusal(response) for response in answered), f"{person} was refused"
        else:
            assert all(map(is_refusal, answered)), f"{person} got in"
        text = b"".join(response.getvalue() for response in responses).decode(errors="ignore")
        for student, allowed in MAY_SEE.items():
            if person not in allowed and not (rule.shows_student_to_anyone and student == "student"):
                assert getattr(cast, student).full_name not in text, f"{person} saw {student}"
