"""This app's chores."""

from django.contrib.sessions.backends.db import SessionStore

from apps.jobs.kinds import hourly
from apps.ops.backup.automatic import back_up_daily

hourly(back_up_daily)
hourly(SessionStore.clear_expired)
