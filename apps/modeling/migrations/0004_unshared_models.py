"""A school's tree is never handed to another school, so whether it could be is not kept."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("modeling", "0003_typed_documents")]

    operations = [migrations.RemoveField("storedmodel", "is_shareable")]
