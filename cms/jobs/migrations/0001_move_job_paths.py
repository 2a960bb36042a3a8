from django.db import migrations

from cms.jobs.moved_jobs import rewrite_job_paths


class Migration(migrations.Migration):
    dependencies = [("django_tasks_database", "0021_conditional_partial_index_ordering")]
    operations = [migrations.RunPython(rewrite_job_paths)]
