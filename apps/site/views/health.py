from django.http import HttpRequest, JsonResponse

from apps.schools.access import public
from apps.site.health import check_health


@public
def health(request: HttpRequest) -> JsonResponse:
    parts = check_health()
    return JsonResponse(parts, status=200 if all(parts.values()) else 503)
