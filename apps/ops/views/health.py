from django.http import HttpRequest, JsonResponse

from apps.ops.health import check_health
from apps.schools.access import public


@public
def health(request: HttpRequest) -> JsonResponse:
    parts = check_health()
    return JsonResponse(parts, status=200 if all(parts.values()) else 503)
