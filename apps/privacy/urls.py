from django.urls import path

from apps.privacy.views import audit, merging, privacy

app_name = "privacy"
urlpatterns = [
    path("privacy/", audit.audit_log, name="audit_log"),
    path("privacy/consent/", privacy.consent, name="consent"),
    path("privacy/notice/", privacy.notice, name="notice"),
    path("privacy/leavers/", privacy.keeping, name="retention"),
    path("students/<int:student_id>/privacy/", privacy.student_privacy, name="student_privacy"),
    path("students/<int:student_id>/export/", privacy.export_student, name="export_student"),
    path("students/<int:student_id>/erase/", privacy.erase_student, name="erase_student"),
    path("students/duplicates/", merging.duplicates, name="duplicates"),
    path("students/<int:student_id>/merge/", merging.find_twin, name="find_twin"),
    path("students/<int:kept_id>/merge/<int:duplicate_id>/", merging.merge, name="merge"),
    path("students/<int:first_id>/is-not/<int:second_id>/", merging.two_people, name="two_people"),
    path("students/admitted/<int:list_id>/codes/", merging.link_codes, name="link_codes"),
]
