import datetime

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("imports", "0003_mend_summaries"),
    ]

    operations = [
        migrations.AddField(
            model_name="import",
            name="counted_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="import",
            name="waited",
            field=models.DurationField(default=datetime.timedelta),
        ),
    ]
