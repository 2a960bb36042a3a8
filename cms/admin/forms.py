"""Form helpers for admin pages: binding, showing an action's errors, filters, choices and paging."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from django.forms import BaseForm, ChoiceField, Form
from django.http import HttpRequest, QueryDict

from cms.core.errors import Denied, Invalid, Problem
from cms.core.paging import Paging
from cms.core.shapes import parse


def post_data(request: HttpRequest) -> QueryDict | None:
    """The data to bind a form to. Unlike `request.POST or None`, it also binds a form whose every box is unticked."""
    return request.POST if request.method == "POST" else None


@contextmanager
def problems_as_form_errors(form: BaseForm, fields: Mapping[str, str] | None = None) -> Iterator[None]:
    """Catches a problem, so that the code after the block shows the form again with what was typed.

    A fault goes to the field that its path starts with. `fields` maps paths to fields with other names.
    """
    try:
        yield
    except Denied:
        raise
    except Invalid as invalid:
        names = {name: name for name in form.fields} | dict(fields or {})
        for field_error in invalid.field_errors:
            starts = [path for path in names if f"{field_error.path}.".startswith(f"{path}.")]
            if starts:
                form.add_error(names[max(starts, key=len)], field_error.message)
            else:
                form.add_error(None, str(field_error))
    except Problem as problem:
        field = problem.members.get("field")
        form.add_error(field if field in form.fields else None, problem.detail)


def filter_form(request: HttpRequest, **filters: Mapping[str, str]) -> Form:
    """A list to choose from for each query parameter. A value that only a link set is offered too."""
    form = Form(request.GET)
    for name, labels in filters.items():
        chosen = request.GET.get(name, "")
        choices = {"": "Any", **labels} | ({chosen: chosen} if chosen and chosen not in labels else {})
        form.fields[name] = ChoiceField(required=False, choices=list(choices.items()))
    return form


def choice_options(labels: Mapping[str, str], chosen: Iterable[str]) -> list[dict[str, Any]]:
    """For `components/options.html` and `components/pills.html`. A chosen value that has no label is offered too."""
    chosen = list(chosen)
    every = {**labels, **{value: value for value in chosen if value not in labels}}
    return [{"value": value, "label": label, "on": value in chosen} for value, label in every.items()]


def get_paging(request: HttpRequest, limit: int = 50) -> Paging:
    """The page that `{% pager %}` asked for."""
    return parse(Paging, {"limit": limit, "cursor": request.GET.get("cursor") or None})
