import os

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "cms.project.settings")
django.setup(set_prefix=False)

from cms.project.serving.wsgi_handler import RemitWSGIHandler  # noqa: E402

application = RemitWSGIHandler()
