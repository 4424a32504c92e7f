from django.apps import AppConfig


class ElectivesConfig(AppConfig):
    name = "apps.electives"

    def ready(self) -> None:
        from apps.electives.computing.freshness import overlook_later_years
        from apps.students.marks.cards import cards_changed

        cards_changed.connect(overlook_later_years)
