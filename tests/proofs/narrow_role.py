"""A person with a narrow role, what is hidden from them, and a visit to every page and route."""

import json
import re
from datetime import timedelta

from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from django.urls import get_resolver
from django.utils import timezone

from agents.tasks.dispatch import dispatch
from cms.core.actor import System
from cms.schema.site_schema import get_site
from tests.admin_client import signed_in
from tests.api_client import SHOP, ok
from tests.change_sets import at, propose, release
from tests.form_filling import Form
from tests.media.pictures import picture
from tests.model_stub import calls, says
from tests.pages.website import DOC, page_data
from tests.proofs import EFFORT
from tests.proofs.hidden_entries import SECRET
from tests.proofs.probing import Prober, without_seals
from tests.proofs.test_reach import public_routes, served

ADMIN = "/admin/sites/shop"
DOC_READABLE = ["title", "slug", "parent", "rank", "owner"]
# Times, and the values that a browser is given afresh each time.
_ONE_TIME = re.compile(
    r'(csrfmiddlewaretoken" value=|"token": ?)"[^"]*"|preview=[^"<]*'
    r"|remit_person_[\w-]+|<time .*?</time>|\d\d? \w{3} \d{4}, \d\d:\d\d|\d{4}-\d\d-\d\d [\d:]+ UTC"
)
# It shows a new secret, or asks for a code. The rest is the frame of `/admin/account/`, which is compared.
LEFT_OUT = {"/admin/account/two-step/"}
# Any address that is no route. Their 404 is compared.
NOWHERE = {"/^api/": "/api/v1/nowhere", "/admin/^(?:.*/)?$": "/admin/nowhere/"}
# An editor is served by these, and this person is told that their role does not allow it. That is compared.
ONLY_REFUSED = {
    # The role hides an asset's file. An agent that sees it meets the same actions.
    "/api/v1/sites/{site}/assets",
    "/api/v1/sites/{site}/entries/{id}/file",
    "/admin/sites/{site}/assets/{id}/file",
    "/admin/sites/{site}/entries/{id}/replace-file/",
    "/admin/sites/{site}/pick/upload/",
    # It lacks the right `definitions`.
    "/api/v1/sites/{site}/types",
    "/api/v1/sites/{site}/types/{type}",
    "/admin/sites/{site}/types/new-type/",
    "/admin/sites/{site}/types/{type}/",
    # Only a role from which nothing is hidden has these.
    "/api/v1/sites/{site}/incidents/{id}/resolve",
    "/admin/sites/{site}/incidents/",
    "/admin/sites/{site}/incidents/{incident_id}/resolve/",
}
_QUERIES = {
    "content/{type}/": [
        "sort=data.cost",
        "data.cost__gt=5",
        "q=zebra",
        "q=mug",
        "status=changed",
    ],
    "change-sets/": [f"show={each}" for each in ("mine", "drafts", "scheduled", "open", "done")],
    "pick/": ["q=mug", "q=111", "q=secret", "types=deal", "entities=1"],
    "assets/": ["q=zebra", "show=pictures"],
    "compare/": ["from=1"],
    "where-used/": ["field=cost"],
    "publish/": ["entry={id}"],
    "content/{type}/new/": ["copy={id}"],
}


def change(entry, **data):
    return {"op": "update", "entry": entry["id"], "base_version": "latest", "data": data}


def add_hidden_change_sets(operator, entries, hidden_product):
    """Each also changes a page that the person may approve."""
    page, sets = entries["page"], []
    for operation in (
        change(entries["pot"], cost=77),
        change(hidden_product, price=77),
        {"op": "create", "type": "page", "data": {"title": SECRET}},
        {"op": "create", "type": "deal", "data": {"text": SECRET}},
    ):
        sets.append(propose(operator, change(page, featured=[]), operation))
        ok(operator.post(at(sets[-1]), "/comments", text=SECRET), 201)
    ok(release(operator, sets[-1], at=(timezone.now() + timedelta(hours=1)).isoformat()))
    ok(operator.post("/sites/outlet/change-sets", title=SECRET), 201)
    return sets


def add_website(operator):
    """The person reads neither a page's `body`, nor a page that has an `owner`."""
    operator.define(
        "doc", *DOC["fields"], {"name": "owner", "kind": "text"}, path=DOC["path"], tree=DOC["tree"]
    )
    delivery = {"doc": {"fields": DOC_READABLE}}
    ok(operator.patch(SHOP, preview_url="https://shop.example{path}?preview={token}", delivery=delivery))


def add_tree(editor, world):
    def add(slug, parent=None, **more):
        return editor.publish(
            editor.create("doc", **page_data(slug, parent, body={"en": world["memo"]}, **more))
        )

    about = add("about", rank=10)
    return [about, add("team", about, rank=10), add("jobs", about, rank=11), add("help", rank=20)]


def add_hidden_branches(editor, tree):
    """Above, between and below the pages that the person sees."""
    about, team, *_ = tree
    for parent, rank in ((None, 15), (about, 10), (about, 12), (team, 1)):
        hidden = editor.create("doc", **page_data(f"secret-{rank}", parent, rank=rank, owner="Ann"))
    editor.publish(hidden)


def add_buttons(operator, credential):
    for name, conditions in (("all", {}), ("dear", {"cost__gt": 5})):
        button = {
            "name": name,
            "trigger": {"button": name},
            "credential": credential,
            "instruction": "Name it.",
        }
        ok(
            operator.post(
                f"{SHOP}/automations", **button, type="product", fields=["name"], filter=conditions
            ),
            201,
        )


class PersonProber(Prober):
    def tool(self, name, **arguments):
        """A person has no tools."""
        return {}

    def use_forms(self, entries):
        client = signed_in(self.agent.actor.author.name)
        for entry, typed, buttons in (
            (entries["pot"], {"data.price": 22}, ("save", "publish")),
            (entries["mug"], {"data.cost": 4.25}, ("save",)),
        ):
            for do in buttons:
                form = Form(client.get(f"{ADMIN}/entries/{entry['id']}/"), "entry-form")
                response = self._keep_page(form.send(typed, do=do), f"{do} {typed}")
                if response.status_code == 302:
                    self._keep_page(client.get(response.url), do)
        for entry in (entries["pot"], entries["mug"]):
            page = f"{ADMIN}/entries/{entry['id']}/"
            copy = {
                "working_copy": "a" * 32,
                "revision": 1,
                "base_version": 1,
                "sequence": 1,
                "data.cost": 4.25,
            }
            self._keep_page(client.post(f"{page}autosave/", copy | {"do": "keep"}), "keep")
            self._keep_page(client.get(page, {"resume": "a" * 32}), "resume")
            self._keep_page(client.post(f"{page}autosave/", copy | {"do": "discard"}), "discard")
        products = f"{ADMIN}/content/product/"
        for query in ("sort=data.category__title", "translation=de:due", "data.name__icontains=SECRET"):
            self._keep_page(client.get(f"{products}?{query}"), query)
            self._keep_page(client.post(f"{products}export/?{query}"), query)
        for word in ("secret", "zebra"):
            self._keep_page(client.get(f"{ADMIN}/pick/", {"q": word}), word)
        for field in get_site(System("proof"), "shop").types["product"].fields:
            rows = {entries["mug"]["id"]: {"version": 1, "cells": {field.id: "4.25"}}}
            sent = {"cells": json.dumps({"locale": "en", "rows": rows})}
            self._keep_page(client.post(f"{products}cells/", sent), field.name)
        text = f"{{{{fact:{entries['mug']['id']}.cost}}}}"
        self._keep_page(client.post(f"{ADMIN}/text-blocks/", {"text": text, "kind": "markdown"}), text)

    def use_files(self, photo):
        client = signed_in(self.agent.actor.author.name)
        self._visit(client, "GET", f"{ADMIN}/assets/{photo['id']}/file")
        for path in (f"{ADMIN}/pick/upload/", f"{ADMIN}/entries/{photo['id']}/replace-file/"):
            sent = {"file": SimpleUploadedFile("a.png", picture(5, 4)), "base_version": 1}
            self._keep_page(client.post(path, sent), "a.png")

    def use_account(self):
        client = signed_in(self.agent.actor.author.name)
        made = self._keep_page(client.post("/admin/account/tokens/", {"label": "Laptop"}), "Laptop")
        self._keep_page(client.post(re.findall(r"/admin/account/tokens/[^/]+/revoke/", made.text)[0]), "")

    def use_tree(self, tree):
        client, docs = signed_in(self.agent.actor.author.name), f"{ADMIN}/content/doc/"
        about, team, jobs, last = (each["id"] for each in tree)
        # No number is free between these two, so others give way.
        move = {"entry": last, "version": 1, "parent": about, "before": jobs}
        self._keep_page(client.post(f"{docs}move/", move), "between")
        self._visit(client, "GET", docs)
        for parent in (about, team):
            self._visit(client, "GET", f"{docs}branch/?parent={parent}")
        copy = {"working_copy": "b" * 32, "revision": 1, "sequence": 1, "do": "keep"}
        self._keep_page(
            client.post(f"{docs}new/autosave/", copy | {"data.slug.en": "ann", "data.parent": team}), ""
        )
        assert (
            self._keep_page(client.post(f"{docs}new/preview/", copy), "").json()["path"] == "/about/team/ann"
        )

    def press_buttons(self, model, entries):
        """Each run proposes a name, which then waits beside the entry's form."""
        client = signed_in(self.agent.actor.author.name)
        model.script = [says({"name": "Named"})]
        self.send("POST", f"{SHOP}/automations/dear/run", body={})
        task = f"/tasks/{self.send('POST', f'{SHOP}/automations/all/run', body={})['id']}"
        dispatch()
        runs = {each["entry"]: each["id"] for each in self.get(f"{SHOP}{task}/runs")["results"]}
        for entry, choice in zip(entries, ("accept", "discard"), strict=True):
            beside = self._keep_page(client.get(f"{ADMIN}/entries/{entry['id']}/agents/"), choice)
            assert "Named" in beside.text
            decide = f"{ADMIN}{task}/proposals/{runs[entry['id']]}/"
            assert self._keep_page(client.post(decide, {"do": choice}), choice).status_code == 302
            self.get(entry)

    def give_tasks(self, model, credential, entries, hidden_entry):
        """The agent reads everything. What its runs are told is in their transcripts."""
        ids, tasks = [each["id"] for each in entries], "/sites/shop/tasks"
        model.script = [calls(("list_entries", {"type": "product"}), ("get_schema", {}))]
        for over in (
            {"entries": [hidden_entry["id"]]},
            {"type": "product", "filter": {"cost__gt": 0}},
            {"type": "product", "fields": ["cost"]},
            {"entries": ids[:1], "fields": ["name"], "may_read": ["product"]},
            {"entries": ids[1:], "max_steps": 1},
        ):
            body = {"credential": credential, "instruction": "Look."} | over
            self.send("POST", tasks, "/estimate", body)
            self.send("POST", tasks, body=body)
        last = f"{tasks}/{self.get(tasks)['results'][0]['id']}"
        for move in ("cancel", "retry"):
            self.send("POST", f"{last}/{move}")
        for move in ("cancel", "retry"):
            self._keep_page(signed_in(self.agent.actor.author.name).post(f"/admin{last}/{move}/"), move)
        dispatch()
        started = self.get(tasks)["results"]
        assert len(started) == 2
        client, pages = signed_in(self.agent.actor.author.name), "/admin/sites/shop"
        for entry in (*ids, hidden_entry["id"]):
            self._visit(client, "GET", f"{pages}/entries/{entry}/agents/")
        for task in started:
            assert self._visit(client, "GET", f"{pages}/tasks/{task['id']}/") == 200
            self.get(f"{tasks}/{task['id']}")
            for run in self.get(f"{tasks}/{task['id']}/runs")["results"]:
                assert self.get(f"{tasks}/{task['id']}/runs/{run['id']}/transcript")["results"]
                self._visit(client, "GET", f"{pages}/tasks/{task['id']}/runs/{run['id']}/")

    def review(self, editor, page):
        """Every review move, on a page that refers to an entry with hidden fields, and cites them."""

        def move(change_set, name, **body):
            return self.send("POST", at(change_set), f"/{name}", body)

        def digest(change_set):
            return self.get(at(change_set))["digest"]

        self.send("POST", page, "/publish", {"version": self.get(page)["version"]})
        sent_back, sale = (
            propose(editor, change(page, title=each)) for each in ("Old offer", "Offer of May")
        )
        move(sent_back, "request-changes", comment="Shorter.")
        move(sent_back, "reject")
        move(sale, "preview")
        move(sale, "approve", digest=digest(sale))
        move(sale, "publish", at="2099-05-01T00:00:00Z", revert_at="2099-06-01T00:00:00Z")
        move(sale, "reschedule", revert_at="2099-07-01T00:00:00Z")
        move(sale, "approve-end", revert_at="2099-07-01T00:00:00Z")
        move(sale, "unschedule")
        move(sale, "publish", digest=digest(sale))
        move(move(sale, "revert"), "withdraw")
        self.send("POST", page, "/unpublish", {})
        client, entry = signed_in(self.agent.actor.author.name), f"{ADMIN}/entries/{page['id']}"
        self._keep_page(client.post(f"{ADMIN}/content/category/from-title/", {"title": "Garden"}), "Garden")
        self.send("POST", "/sites/shop/types/page/entries", body={"data": {"title": "Mine"}})
        for button in ("revert/?to=1&", "delete/?"):
            self._keep_page(client.post(f"{entry}/{button}seen={self.get(page)['version']}"), button)
        self._keep_page(client.post(f"{entry}/restore/"), "restore")

    def visit_everything(self, entry_ids, change_set_ids):
        """Every route by GET, or by POST where it takes no GET, with each of these in the place of its `id`."""
        client = signed_in(self.agent.actor.author.name)
        # A visitor asks the public ones.
        skipped = {*LEFT_OUT, *NOWHERE, *public_routes()}
        for route in served(get_resolver().url_patterns):
            if route in NOWHERE:
                assert self._visit(client, "GET", NOWHERE[route]) == 404
            if not route.startswith(("/admin/", "/api/v1/")) or route in skipped:
                continue
            queries = [each for end, of in _QUERIES.items() if route.endswith(end) for each in of]
            ids = change_set_ids if "/change-sets/" in route else entry_ids
            # The rest differ from the last only in why they are hidden, which one page is enough to show.
            ids = ids if route.endswith("{id}/") or EFFORT > 1 else [*ids[:2], ids[-1]]
            for address in (route, *(f"{route}?{each}" for each in queries)):
                for path in _filled_in(address, ids):
                    # That something hidden uses the mug is known to show when it is taken down.
                    if self._visit(client, "GET", path) == 405 and entry_ids[0] not in path:
                        self._visit(client, "POST", path)

    def _visit(self, client, method, path):
        with transaction.atomic():
            if path.startswith("/api/"):
                response = self.agent.send(method, path.removeprefix("/api/v1"), body={"title": "Mine"})
            else:
                # A refusal then comes as a document, which is quicker to make than its page.
                response = client.generic(method, path, headers={"Accept": "application/json"})
            self._keep_page(response, path)
            transaction.set_rollback(True)
        assert response.status_code < 500, path
        return response.status_code

    def _keep_page(self, response, asked):
        content = _ONE_TIME.sub("", without_seals(response.getvalue().decode(errors="replace")))
        method, path = response.request["REQUEST_METHOD"], response.request["PATH_INFO"]
        self.count(response)
        answer = f"{response.status_code} {response.get('Location', '')} {content}"
        self.answers.append((f"{method} {path} {asked}", answer))
        return response


def _filled_in(address, ids):
    names = {"site": "shop", "number": "2", "name": "editor"}
    for type_name in ("product", "deal") if "{type}" in address else [""]:
        for key in ids if "{id}" in address else [""]:
            parts = names | {"type": type_name, "id": key}
            yield re.sub(r"\{(\w+)\}", lambda part, parts=parts: parts.get(part[1], "absent"), address)
    if "{site}" in address and "?" not in address and EFFORT > 1:
        yield re.sub(r"\{\w+\}", "1", address.replace("{site}", "outlet"))
