"""The manual's pages, and their fenced blocks.

| A block | Is |
|---|---|
| `sh`, `python` | Run |
| `LANGUAGE file=NAME` | Saved as that file, which a later block must use |
| `json output`, `text output` | What the block before it prints. `…` stands for anything, and members may be left out |
| `text error` | What the block before it says as it fails |
| After `<!-- not run: REASON -->` | Only parsed, if it is JSON, Python or shell |
"""

import re
from dataclasses import dataclass

from markdown_it import MarkdownIt

from tests.servers import ROOT

PAGES = sorted(str(each.relative_to(ROOT)) for each in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")])
_EXCUSE = re.compile(r"<!-- not run: (\S.{9,}) -->")


@dataclass
class Block:
    line: int
    language: str
    text: str
    role: str = ""
    excuse: str | None = None
    shown: "Block | None" = None

    @property
    def file(self):
        return self.role.removeprefix("file=") if self.role.startswith("file=") else None


def tokens_of(markdown):
    return MarkdownIt().enable("table").parse(markdown)


def blocks_of(markdown):
    """In order, each with the result that is shown for it. A block that nothing would try is refused."""
    blocks, tokens = [], tokens_of(markdown)
    for before, token in zip([None, *tokens], tokens, strict=False):
        if token.type not in ("fence", "code_block"):
            continue
        language, _, role = token.info.partition(" ")
        excuse = before and before.type == "html_block" and _EXCUSE.fullmatch(before.content.strip())
        block = Block(token.map[0] + 1, language, token.content, role, excuse[1] if excuse else None)
        if role in ("output", "error") and not excuse:
            assert blocks and is_run(blocks[-1]) and not blocks[-1].shown, (  # noqa: PT018
                f"Line {block.line} shows the result of nothing that is run."
            )
            blocks[-1].shown = block
        else:
            assert excuse or block.file or is_run(block), f"Line {block.line} is neither run nor excused."
            blocks.append(block)
    for place, block in enumerate(blocks):
        if block.file and not block.excuse:
            name = block.file.removesuffix(".py").partition("/")[0]
            used = any(name in later.text for later in blocks[place + 1 :] if not later.excuse)
            assert used, f"Line {block.line} makes a file that nothing uses."
    return blocks


def is_run(block):
    return block.language in ("sh", "python") and not block.role and not block.excuse
