from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("electives", "0005_basis_wording"),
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
                    ("missing", "A subject has no numeric mark"),
                    ("old", "A subject has only an earlier mark"),
                    ("few", "Few students like this"),
                ],
                max_length=10,
                verbose_name="Doubt",
            ),
        ),
    ]
