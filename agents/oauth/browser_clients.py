"""What a client that runs in a web page needs: CORS, and a popup that can still reach its opener."""

from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBase

from cms.signin.second_factor import must_set_up_second_factor, skipped_second_factor

Handler = Callable[[HttpRequest], HttpResponseBase]

_CONSENT_PAGE = "oauth2_provider:authorize"
_ON_THE_WAY = "remit_connecting"


def answer_across_origins(request: HttpRequest, origin: str, view: Handler) -> HttpResponseBase:
    """Only for a view that acts on no cookie. Browsers are not allowed to send one."""
    response: HttpResponseBase
    if request.method == "OPTIONS" and "Access-Control-Request-Method" in request.headers:
        response = HttpResponse(status=204)
        response["Access-Control-Allow-Methods"] = "GET, POST, PUT, DELETE"
        # The wildcard does not cover `Authorization`.
        response["Access-Control-Allow-Headers"] = "Authorization, *"
        response["Access-Control-Max-Age"] = "7200"
    else:
        response = view(request)
        response["Access-Control-Expose-Headers"] = "WWW-Authenticate, Retry-After"
    response["Access-Control-Allow-Origin"] = origin
    return response


def keep_opener_middleware(get_response: Handler) -> Handler:
    """One response with Django's opener policy, even a redirect, parts a popup from the client for good.

    So the consent page goes without it, and so does every step of signing in on the way there.
    """

    def middleware(request: HttpRequest) -> HttpResponseBase:
        is_signing_in = _ON_THE_WAY in request.COOKIES and _has_steps_left(request)
        response = get_response(request)
        is_consent = request.resolver_match and request.resolver_match.view_name == _CONSENT_PAGE
        if is_consent or is_signing_in:
            response["Cross-Origin-Opener-Policy"] = "unsafe-none"
        if is_consent and _has_steps_left(request):
            secure = settings.SESSION_COOKIE_SECURE
            response.set_cookie(_ON_THE_WAY, "1", max_age=900, secure=secure, httponly=True, samesite="Lax")
        return response

    return middleware


def _has_steps_left(request: HttpRequest) -> bool:
    """Signing in is over only once a second factor is given, or set up where one is required."""
    is_known = request.user.is_authenticated
    return not is_known or skipped_second_factor(request) or must_set_up_second_factor(request)
