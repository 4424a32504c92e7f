import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("schools", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="AdmissionList",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("year", models.PositiveSmallIntegerField()),
                ("grade", models.PositiveSmallIntegerField(default=10)),
                (
                    "school",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="schools.school"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="LockedTerm",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("year", models.PositiveSmallIntegerField()),
                (
                    "term",
                    models.CharField(choices=[("1", "Term 1"), ("2", "Term 2"), ("year", "Whole year")], max_length=4),
                ),
                (
                    "school",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="schools.school"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="MarkHistogram",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("year", models.PositiveSmallIntegerField()),
                (
                    "term",
                    models.CharField(choices=[("1", "Term 1"), ("2", "Term 2"), ("year", "Whole year")], max_length=4),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("average", "Report average"),
                            ("midterm", "Mid-term test"),
                            ("final", "Final test"),
                            ("external", "Outside exam"),
                        ],
                        max_length=10,
                    ),
                ),
                ("grade", models.PositiveSmallIntegerField()),
                ("subject", models.CharField(max_length=80)),
                ("counts", models.JSONField()),
                ("entries", models.PositiveIntegerField()),
                ("numbers", models.PositiveIntegerField()),
                ("total", models.FloatField()),
                ("squares", models.FloatField()),
                (
                    "school",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="schools.school"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Revision",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField(auto_now_add=True)),
                ("origin", models.CharField(blank=True, max_length=255)),
                (
                    "author",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "school",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="schools.school"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="SchoolClass",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("year", models.PositiveSmallIntegerField()),
                ("grade", models.PositiveSmallIntegerField(verbose_name="Grade")),
                ("name", models.CharField(max_length=50, verbose_name="Class")),
                (
                    "school",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="schools.school"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Assignment",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("subject", models.CharField(blank=True, max_length=80)),
                (
                    "school",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="schools.school"
                    ),
                ),
                (
                    "teacher",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="assignments",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "school_class",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="assignments",
                        to="students.schoolclass",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Student",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("code", models.CharField(blank=True, max_length=50, verbose_name="Student code")),
                ("id_hash", models.CharField(blank=True, max_length=64, verbose_name="Fingerprint of the national ID")),
                ("full_name", models.CharField(max_length=150, verbose_name="Full name")),
                ("search_name", models.TextField(editable=False)),
                ("name_order", models.TextField(editable=False)),
                ("birth_date", models.DateField(blank=True, null=True, verbose_name="Date of birth")),
                (
                    "gender",
                    models.CharField(
                        blank=True,
                        choices=[("female", "Female"), ("male", "Male")],
                        max_length=10,
                        verbose_name="Gender",
                    ),
                ),
                ("aptitude", models.CharField(blank=True, max_length=100, verbose_name="Aptitude")),
                (
                    "consent",
                    models.CharField(
                        choices=[("unknown", "Not recorded"), ("given", "Given"), ("withdrawn", "Withdrawn")],
                        default="unknown",
                        max_length=10,
                        verbose_name="Family's consent",
                    ),
                ),
                ("left_on", models.DateField(blank=True, null=True, verbose_name="Left on")),
                (
                    "school",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="schools.school"
                    ),
                ),
            ],
            options={
                "verbose_name": "Personal details",
                "ordering": ["name_order", "id"],
            },
        ),
        migrations.CreateModel(
            name="ReportCard",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("year", models.PositiveSmallIntegerField()),
                (
                    "term",
                    models.CharField(choices=[("1", "Term 1"), ("2", "Term 2"), ("year", "Whole year")], max_length=4),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("average", "Report average"),
                            ("midterm", "Mid-term test"),
                            ("final", "Final test"),
                            ("external", "Outside exam"),
                        ],
                        max_length=10,
                    ),
                ),
                ("grade", models.PositiveSmallIntegerField()),
                ("marks", models.JSONField()),
                ("sources", models.JSONField()),
                (
                    "school",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="schools.school"
                    ),
                ),
                (
                    "student",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="cards",
                        to="students.student",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Enrolment",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("year", models.PositiveSmallIntegerField(verbose_name="School year")),
                (
                    "school",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="schools.school"
                    ),
                ),
                (
                    "school_class",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="enrolments",
                        to="students.schoolclass",
                        verbose_name="Class",
                    ),
                ),
                (
                    "student",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="enrolments",
                        to="students.student",
                    ),
                ),
            ],
            options={
                "verbose_name": "Class",
            },
        ),
        migrations.CreateModel(
            name="CardChange",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("year", models.PositiveSmallIntegerField()),
                (
                    "term",
                    models.CharField(choices=[("1", "Term 1"), ("2", "Term 2"), ("year", "Whole year")], max_length=4),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("average", "Report average"),
                            ("midterm", "Mid-term test"),
                            ("final", "Final test"),
                            ("external", "Outside exam"),
                        ],
                        max_length=10,
                    ),
                ),
                ("before", models.JSONField()),
                (
                    "school",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="schools.school"
                    ),
                ),
                (
                    "revision",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="changes", to="students.revision"
                    ),
                ),
                (
                    "student",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="card_changes", to="students.student"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Admission",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("candidate_number", models.CharField(blank=True, max_length=50, verbose_name="Candidate number")),
                ("former_school", models.CharField(blank=True, max_length=200, verbose_name="Former school")),
                ("total", models.FloatField(blank=True, null=True, verbose_name="Entrance score")),
                (
                    "school",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="schools.school"
                    ),
                ),
                (
                    "admission_list",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="admissions",
                        to="students.admissionlist",
                        verbose_name="Admission list",
                    ),
                ),
                (
                    "student",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="admissions",
                        to="students.student",
                    ),
                ),
            ],
            options={
                "verbose_name": "Admission list",
            },
        ),
        migrations.CreateModel(
            name="Subject",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(max_length=80)),
                ("name", models.CharField(blank=True, max_length=100, verbose_name="Subject's name")),
                ("top_mark", models.FloatField(verbose_name="Highest mark")),
                (
                    "school",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="schools.school"
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="admissionlist",
            constraint=models.UniqueConstraint(fields=("school", "year", "grade"), name="admission_list_once"),
        ),
        migrations.AddConstraint(
            model_name="lockedterm",
            constraint=models.UniqueConstraint(fields=("school", "year", "term"), name="locked_once"),
        ),
        migrations.AddIndex(
            model_name="markhistogram",
            index=models.Index(fields=["year", "grade", "subject", "school", "entries"], name="histogram_entries"),
        ),
        migrations.AddConstraint(
            model_name="markhistogram",
            constraint=models.UniqueConstraint(
                fields=("year", "term", "kind", "grade", "subject", "school"), name="histogram_once"
            ),
        ),
        migrations.AddConstraint(
            model_name="schoolclass",
            constraint=models.UniqueConstraint(fields=("school", "year", "name"), name="class_once"),
        ),
        migrations.AddConstraint(
            model_name="assignment",
            constraint=models.UniqueConstraint(fields=("teacher", "school_class", "subject"), name="assigned_once"),
        ),
        migrations.AddConstraint(
            model_name="student",
            constraint=models.UniqueConstraint(
                condition=models.Q(("code", ""), _negated=True), fields=("school", "code"), name="student_code_once"
            ),
        ),
        migrations.AddConstraint(
            model_name="reportcard",
            constraint=models.UniqueConstraint(fields=("student", "year", "term", "kind"), name="card_once"),
        ),
        migrations.AddConstraint(
            model_name="enrolment",
            constraint=models.UniqueConstraint(fields=("student", "year"), name="one_class_a_year"),
        ),
        migrations.AddConstraint(
            model_name="admission",
            constraint=models.UniqueConstraint(fields=("student", "admission_list"), name="admitted_once"),
        ),
        migrations.AddConstraint(
            model_name="subject",
            constraint=models.UniqueConstraint(fields=("school", "key"), name="subject_once"),
        ),
        migrations.CreateModel(
            name="FormerIdentity",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("full_name", models.CharField(max_length=150, verbose_name="Full name")),
                ("code", models.CharField(blank=True, max_length=50, verbose_name="Student code")),
                ("id_hash", models.CharField(blank=True, max_length=64, verbose_name="Fingerprint of the national ID")),
            ],
            options={
                "verbose_name": "Former name or code",
            },
        ),
        migrations.AddIndex(
            model_name="student",
            index=models.Index(fields=["school", "name_order", "id"], name="student_order"),
        ),
        migrations.AddIndex(
            model_name="student",
            index=models.Index(fields=["school", "search_name", "birth_date", "code"], name="student_namesakes"),
        ),
        migrations.AddField(
            model_name="formeridentity",
            name="school",
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="schools.school"),
        ),
        migrations.AddField(
            model_name="formeridentity",
            name="student",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="former_identities", to="students.student"
            ),
        ),
    ]
