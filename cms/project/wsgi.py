import os

import django

from cms.project.home_folder import make_home_folder

make_home_folder()
os.environ.setdefault("DJANGO_SETTINGS_MODULE", "cms.project.settings")
django.setup(set_prefix=False)

from cms.project.serving.wsgi_handler import RemitWSGIHandler  # noqa: E402

application = RemitWSGIHandler()
