from django.urls import path

from apps.schools.views import account, people, schools, two_step

app_name = "schools"
urlpatterns = [
    path("sign-in/", account.sign_in, name="sign_in"),
    path("sign-in/code/", two_step.enter_code, name="enter_code"),
    path("sign-out/", account.sign_out, name="sign_out"),
    path("account/", account.account, name="account"),
    path("account/two-step/", two_step.switch, name="two_step"),
    path("p/password/<int:user_id>/<str:token>/", account.set_password, name="set_password"),
    path("people/", people.people, name="people"),
    path("people/invite/", people.invite, name="invite"),
    path("people/<int:user_id>/", people.person, name="person"),
    path("people/<int:user_id>/link/", people.link, name="link"),
    path("people/<int:user_id>/link/<int:seen>/", people.answer_link, name="answer_link"),
    path("people/<int:user_id>/switch/", people.switch_account, name="switch_account"),
    path("people/<int:user_id>/lost-phone/", people.lost_phone, name="lost_phone"),
    path("schools/", schools.school_list, name="school_list"),
    path("schools/add/", schools.add_school, name="add_school"),
    path("schools/<int:school_id>/", schools.school, name="school"),
    path("schools/<int:school_id>/invite/", people.invite_principal, name="invite_principal"),
]
