from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("electives", "0004_latest_term_doubt"),
    ]

    operations = [
        migrations.AlterField(
            model_name="batch",
            name="basis",
            field=models.CharField(
                choices=[
                    ("outlook", "Each student's outlook"),
                    ("aptitude", "Recorded aptitudes, and then each student's outlook"),
                    ("model", "The model's prediction"),
                    ("weak_model", "The decision tree, though it is not clearly better than a simple rule"),
                    ("best_mark", "Each student's best mark"),
                    ("common", "The most common result"),
                    ("strengths", "Relative strengths"),
                ],
                max_length=10,
            ),
        ),
    ]
