import click
from django.db import transaction
from django_scopes import scopes_disabled

from apps.schools.access import school_scope
from apps.schools.models import User
from apps.site.demo.advice import add_advice
from apps.site.demo.comparison import add_comparison
from apps.site.demo.rounds import add_round
from apps.site.demo.schools import add_schools
from apps.site.demo.studies import add_studies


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
