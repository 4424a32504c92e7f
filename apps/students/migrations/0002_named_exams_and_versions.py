from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("schools", "0002_log_codes"),
        ("students", "0001_initial"),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="markhistogram",
            name="histogram_once",
        ),
        migrations.RemoveConstraint(
            model_name="reportcard",
            name="card_once",
        ),
        migrations.AddField(
            model_name="cardchange",
            name="exam",
            field=models.CharField(blank=True, db_default="", default="", max_length=60),
        ),
        migrations.AddField(
            model_name="markhistogram",
            name="exam",
            field=models.CharField(blank=True, db_default="", default="", max_length=60),
        ),
        migrations.AddField(
            model_name="reportcard",
            name="exam",
            field=models.CharField(blank=True, db_default="", default="", max_length=60),
        ),
        migrations.AddField(
            model_name="student",
            name="cards_version",
            field=models.PositiveIntegerField(db_default=0, default=0, editable=False),
        ),
        migrations.AddConstraint(
            model_name="markhistogram",
            constraint=models.UniqueConstraint(
                fields=("year", "term", "kind", "exam", "grade", "subject", "school"), name="histogram_once"
            ),
        ),
        migrations.AddConstraint(
            model_name="reportcard",
            constraint=models.UniqueConstraint(fields=("student", "year", "term", "kind", "exam"), name="card_once"),
        ),
    ]
