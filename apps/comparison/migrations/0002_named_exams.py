from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("comparison", "0001_initial"),
        ("schools", "0002_log_codes"),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="sentfigure",
            name="sent_figure_once",
        ),
        migrations.AddField(
            model_name="sentfigure",
            name="exam",
            field=models.CharField(blank=True, db_default="", default="", max_length=60),
        ),
        migrations.AddConstraint(
            model_name="sentfigure",
            constraint=models.UniqueConstraint(
                fields=("year", "term", "kind", "exam", "grade", "subject", "school"), name="sent_figure_once"
            ),
        ),
    ]
