"""Filling in a page's form and sending it as a browser would, line endings included."""

import re
from html.parser import HTMLParser


class Form(HTMLParser):
    """The form that has the id or the input `holding`, on the page that `response` is."""

    def __init__(self, response, holding):
        super().__init__()
        self.response = response
        self._forms, self._template_depth, self._textarea, self._select = [], 0, None, None
        self.feed(response.text)
        action, self.inputs, _ = next(form for form in self._forms if holding in (*form[1], form[2]))
        self.action = action or response.request["PATH_INFO"]

    def __getitem__(self, name):
        return self.inputs[name][-1]

    def send(self, typed=None, **more):
        inputs = self.inputs | {
            k: v if isinstance(v, list) else [v] for k, v in ((typed or {}) | more).items()
        }
        sent = {name: [re.sub(r"\r\n?|\n", "\r\n", str(each)) for each in inputs[name]] for name in inputs}
        return self.response.client.post(
            self.action, sent, headers={"Referer": f"http://testserver{self.action}"}
        )

    def handle_starttag(self, tag, attributes):
        has = dict(attributes)
        self._template_depth += tag == "template"
        if self._template_depth:
            return
        if tag == "form":
            self._forms.append((has.get("action"), {}, has.get("id")))
        elif tag == "option" and self._select is not None:
            if self._select[-1] is None or "selected" in has:
                self._select[-1] = has.get("value", "")
        elif tag in ("input", "textarea", "select") and has.get("name") and self._forms:
            if has.get("type") in ("checkbox", "radio") and "checked" not in has:
                return
            values = self._forms[-1][1].setdefault(has["name"], [])
            if tag == "select":
                self._select = values
                values.append(None)
            elif tag == "textarea":
                self._textarea = values
                values.append("")
            else:
                value = has.get("value", "on" if "checked" in has else "")
                values.append(value if has.get("type") else re.sub(r"[\r\n]", "", value))

    def handle_data(self, text):
        if self._textarea is not None:
            self._textarea[-1] += text

    def handle_endtag(self, tag):
        self._template_depth -= tag == "template"
        if tag == "textarea" and self._textarea is not None:
            self._textarea[-1] = self._textarea[-1].removeprefix("\n")
        self._textarea = None
        if tag == "select":
            self._select = None
