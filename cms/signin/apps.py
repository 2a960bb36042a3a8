from django.apps import AppConfig
from django.contrib.auth.signals import user_logged_in


class SignInConfig(AppConfig):
    name = "cms.signin"
    default = True

    def ready(self) -> None:
        from cms.signin.second_factor import mark_new_session

        user_logged_in.connect(mark_new_session)


# allauth's own configs demand its middleware on every request, and import its pages and providers into every
# process. Remit needs only the tables at the start, and `cms.admin.sign_in.urls` does the middleware's work.
class AllauthAccountConfig(AppConfig):
    name = "allauth.account"
    default_auto_field = "django.db.models.AutoField"


class AllauthMfaConfig(AppConfig):
    name = "allauth.mfa"


class AllauthSocialAccountConfig(AppConfig):
    name = "allauth.socialaccount"
    default_auto_field = "django.db.models.AutoField"
