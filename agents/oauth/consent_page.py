"""The page on which an operator picks the credential that a client will act as."""

from typing import Any
from urllib.parse import parse_qs, urlencode, urlsplit

from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from oauth2_provider.exceptions import OAuthToolkitError
from oauth2_provider.http import OAuth2ResponseRedirect
from oauth2_provider.models import Grant

from agents.credentials.queries import credential_document, list_credentials
from agents.oauth.actions import give_consent
from agents.oauth.addresses import audience, is_our_audience
from cms.admin.decorators import CONTENT_SECURITY_POLICY
from cms.admin.entry_titles import replace_ids_with_titles
from cms.admin.navigation import get_frame
from cms.api.json_http import get_origin_url
from cms.core.actor import Actor
from cms.core.errors import Invalid, Problem
from cms.wording import quoted

# Browsers apply `form-action` to the redirect after a form too, and this redirect goes to the client.
_POLICY = CONTENT_SECURITY_POLICY.replace("form-action 'self'; ", "")
_KEPT = ("client_id", "redirect_uri", "response_type", "state", "code_challenge", "code_challenge_method")
_UNKNOWN_CLIENT = (
    "Remit does not know this client, or could not fetch its metadata from a public address. "
    "Remove the server from the client, and add it again."
)


def consent(request: HttpRequest, actor: Actor) -> HttpResponse:
    """The client's request stays in the address, so the form's answer is checked against what was shown."""
    try:
        client, asked = _client_request(request)
    except Invalid as invalid:
        return render(request, "oauth/refused.html", {"problem": invalid}, status=400)
    problem = None
    if request.method == "POST":
        try:
            address = _allow(request, actor, asked) if "allow" in request.POST else _deny(request, asked)
            return OAuth2ResponseRedirect(address, client.get_allowed_schemes())
        except Problem as refused:
            problem = refused
    back_to = urlsplit(asked["redirect_uri"])
    context = {
        "client": client,
        "published_at": urlsplit(client.client_id).hostname,
        "back_to": f"{back_to.scheme}://{back_to.netloc}",
        "choices": _choices(request, actor),
        "problem": problem,
    }
    response = render(request, "oauth/consent.html", context, status=400 if problem else 200)
    response["Content-Security-Policy"] = _POLICY
    return response


def _toolkit() -> Any:
    from oauth2_provider.oauth2_backends import get_oauthlib_core

    return get_oauthlib_core()


def _client_request(request: HttpRequest) -> tuple[Any, dict[str, Any]]:
    """Shows a bad request as an error. It never redirects, since anyone can register a redirect address."""
    query = request.GET
    if query.get("response_type") != "code":
        raise Invalid.at("response_type", "Remit offers only the `response_type` `code`.")
    if query.get("code_challenge_method") != "S256" or len(query.get("code_challenge", "")) != 43:
        raise Invalid.at("code_challenge", "PKCE with `S256` is required.")
    if not is_our_audience(request, query.getlist("resource")):
        raise Invalid.at(
            "resource", f"The client must ask for the `resource` {quoted(audience(request))}, and only that."
        )
    if not request.POST.keys() <= {"csrfmiddlewaretoken", "credential", "allow", "deny"}:
        raise Invalid.at("", "The form may not change what the client asked for.")
    try:
        _, found = _toolkit().validate_authorization_request(request)
    except OAuthToolkitError as error:
        reason = error.oauthlib_error.description
        raise Invalid.at("", _UNKNOWN_CLIENT if "Invalid client_id" in reason else reason) from None
    except ValueError:
        raise Invalid.at("", "The address is malformed.") from None
    asked = {key: found.get(key) for key in _KEPT} | {"resource": query.getlist("resource")}
    return found["request"].client, asked


def _choices(request: HttpRequest, actor: Actor) -> list[dict[str, Any]]:
    sites = get_frame(request).sites
    active = [each for each in list_credentials(actor).filter(revoked_at=None) if each.status == "active"]
    documents = [credential_document(each, sites) for each in active]
    return [
        each | {"sentences": replace_ids_with_titles(actor, sites, each["in_words"])} for each in documents
    ]


@transaction.atomic
def _allow(request: HttpRequest, actor: Actor, asked: dict[str, Any]) -> str:
    picked = request.POST.get("credential", "")
    if not picked or "\0" in picked:
        raise Invalid.at("", "Pick the credential that the client will act as.")
    address: str = _toolkit().create_authorization_response(request, ["mcp"], asked, allow=True)[0]
    give_consent(actor, picked, Grant.objects.get(code=parse_qs(urlsplit(address).query)["code"][-1]))
    return address


def _deny(request: HttpRequest, asked: dict[str, Any]) -> str:
    answer = {"error": "access_denied", "state": asked["state"], "iss": get_origin_url(request)}
    query = urlencode({key: value for key, value in answer.items() if value})
    return f"{asked['redirect_uri']}{'&' if '?' in asked['redirect_uri'] else '?'}{query}"
