from django.apps import AppConfig


class RoundsConfig(AppConfig):
    name = "apps.rounds"

    def ready(self) -> None:
        from apps.electives.display.extras import SECTIONS
        from apps.imports.storing.undo import PLACED_SINCE
        from apps.rounds.guidance.advice_sections import draw_sections
        from apps.rounds.publishing.classes import find_placed_since

        SECTIONS.append(draw_sections)
        PLACED_SINCE.append(find_placed_since)
