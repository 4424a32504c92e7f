from django.apps import AppConfig


class RoundsConfig(AppConfig):
    name = "apps.rounds"

    def ready(self) -> None:
        from apps.electives.display.extras import SECTIONS
        from apps.rounds.guidance.advice_sections import draw_sections

        SECTIONS.append(draw_sections)
