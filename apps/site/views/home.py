from django.http import HttpResponse
from django.shortcuts import render

from apps.schools.access import DEPARTMENT, STAFF, UserRequest, allow


@allow(*STAFF, DEPARTMENT)
def home(request: UserRequest) -> HttpResponse:
    return render(request, "site/home.html")
