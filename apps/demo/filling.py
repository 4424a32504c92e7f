import click
from django.db import transaction
from django_scopes import scopes_disabled

from apps.demo.advice import add_advice
from apps.demo.comparison import add_comparison
from apps.demo.rounds import add_round
from apps.demo.schools import add_schools
from apps.demo.studies import add_studies
from apps.schools.access import school_scope
from apps.schools.models import User


@transaction.atomic
def fill_if_empty() -> None:
    if User.objects.exists():
        return
    click.echo("Inventing schools and training their models. The first start takes a minute or two.")
    with scopes_disabled():
        principals = add_schools()
    for principal in principals:
        with school_scope(principal.school_id):
            add_advice(principal)
            add_round(principal)
            add_studies(principal)
    add_comparison(User.objects.get(username="department"))
