"""No two classes in the source share a name, so a search for one finds one thing."""

import ast
from collections import defaultdict

from tests.servers import ROOT

# Django, or the interface of field kinds and check kinds, fixes these names.
CONVENTIONAL = {"Command", "Meta", "Migration", "Settings"}


def test_no_two_classes_share_a_name():
    files = defaultdict(list)
    for path in [*ROOT.glob("cms/**/*.py"), *ROOT.glob("agents/**/*.py")]:
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ClassDef) and node.name not in CONVENTIONAL:
                files[node.name].append(str(path.relative_to(ROOT)))
    assert "Entry" in files
    assert {name: paths for name, paths in files.items() if len(paths) > 1} == {}
