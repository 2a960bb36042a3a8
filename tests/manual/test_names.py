"""What the manual's prose names is real: links, anchors, files, commands, flags and settings."""

import argparse
import re
from functools import cache

import pytest
from django.core.management import get_commands, load_command_class

from tests.manual.blocks import PAGES, tokens_of
from tests.servers import ROOT

every_page = pytest.mark.parametrize("page", [*PAGES, "CONTRIBUTING.md"])


@cache
def inline_tokens(page):
    return [each for token in tokens_of((ROOT / page).read_text()) for each in token.children or ()]


def links_in(page):
    addresses = (each.attrs.get("href") or each.attrs.get("src") for each in inline_tokens(page))
    parts = (each.partition("#") for each in addresses if each and not each.startswith("https://"))
    return [
        (((ROOT / page).parent / path).resolve() if path else ROOT / page, anchor)
        for path, _, anchor in parts
    ]


def code_in(page):
    return [each.content for each in inline_tokens(page) if each.type == "code_inline"]


@cache
def anchors_in(path):
    tokens = tokens_of(path.read_text())
    headings = (tokens[place + 1].content for place, each in enumerate(tokens) if each.type == "heading_open")
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


@every_page
def test_links_and_anchors_resolve(page):
    broken = [
        f"{path}#{anchor}"
        for path, anchor in links_in(page)
        if not path.exists() or (anchor and anchor not in anchors_in(path))
    ]
    assert broken == []


def test_the_readme_lists_every_page():
    assert {ROOT / each for each in PAGES} - {path for path, _ in links_in("README.md")} == {
        ROOT / "README.md"
    }


@every_page
def test_files_that_a_page_names_exist(page):
    named = [
        each for each in code_in(page) if re.fullmatch(r"(cms|agents|tests|docs|templates)/[a-z_/.-]*", each)
    ]
    assert [each for each in named if not ((ROOT / each).exists() or (ROOT / "tests" / each).exists())] == []


@every_page
def test_commands_and_flags_that_a_page_names_exist(page):
    for code in code_in(page):
        if (
            not (found := re.match(r"(?:uv run )?remit ([a-z_]+)(?: ([a-z][a-z-]*))?", code))
            or found[1] == "help"
        ):
            continue
        assert found[1] in get_commands(), code
        parser = load_command_class(get_commands()[found[1]], found[1]).create_parser("remit", found[1])
        for action in parser._actions:
            if isinstance(action, argparse._SubParsersAction) and found[2]:
                assert found[2] in action.choices, code
                parser = action.choices[found[2]]
        assert set(re.findall(r" (--[a-z-]+)", code)) <= set(parser._option_string_actions), code


def test_the_table_of_settings_has_those_that_are_read():
    source = "".join(path.read_text() for path in (ROOT / "cms/project").glob("*.py"))
    read = set(re.findall(r'\(\s*"(REMIT_[A-Z0-9_]+)"', source))
    listed = {each for each in code_in("docs/reference/commands.md") if re.fullmatch(r"REMIT_\w+", each)}
    assert listed == read | {"REMIT_TOKEN"}
