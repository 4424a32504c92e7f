from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("electives", "0003_retired_columns"),
    ]

    operations = [
        migrations.AlterField(
            model_name="recommendation",
            name="doubt",
            field=models.CharField(
                blank=True,
                choices=[
                    ("", "Clear"),
                    ("close", "Close call"),
                    ("missing", "Marks missing"),
                    ("old", "Latest term's marks missing"),
                    ("few", "Few students like this"),
                ],
                max_length=10,
                verbose_name="Doubt",
            ),
        ),
    ]
