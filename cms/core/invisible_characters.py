"""Characters that a reader cannot see, or that change the direction of what follows."""

import re

# Control and format characters but for tabs and line ends, and the letters and marks that draw nothing:
# fillers, the blank Braille cell and variation selectors.
_INVISIBLE = (
    "\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\xad\u034f\u0600-\u0605\u061c\u06dd\u070f\u0890\u0891\u08e2\u115f\u1160"
    "\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e\u2060-\u206f\u2800\u3164\ufe00-\ufe0f\ufeff\uffa0"
    "\ufff0-\ufffb\U000110bd\U000110cd\U00013430-\U0001343f\U0001bca0-\U0001bca3\U0001d173-\U0001d17a"
    "\U000e0000-\U000e0fff"
)
_ODD_SPACES = "\xa0\u1680\u2000-\u200a\u202f\u205f"
# The `invisible_text` check refuses these, and `banned_terms` ignores them.
INVISIBLE = re.compile(f"[{_INVISIBLE}]")
# The review page shows these by code point. They include odd spaces, odd line ends and private-use characters.
_ODD = f"[{_INVISIBLE}{_ODD_SPACES}\u2028\u2029\ue000-\uf8ff]"
# One no-break space next to a word or sign is typography, as in French prices and quotations.
_TYPOGRAPHY = r"(?<=\S)[\xa0\u202f](?!\s)|(?<!\s)[\xa0\u202f](?=\S)"
SHOWN_IN_REVIEW = re.compile(f"{_ODD}(?<=(?!{_TYPOGRAPHY}).)")
_EMOJI = (
    "\u00a9\u00ae\u203c\u2049\u2122\u2139\u2194-\u27bf\u2934\u2935"
    "\u2b05-\u2b55\u3030\u303d\u3297\u3299\U0001f000-\U0001faff"
)
_JOINING_SCRIPTS = "\u0620-\u06d3\u0900-\u0dff"
# Where such a character is plain spelling: inside an emoji, or between letters of Persian or an Indic script.
USED_IN_SPELLING = re.compile(
    f"(?<=[{_EMOJI}])\ufe0f?\u200d(?=[{_EMOJI}])|(?<=[{_EMOJI}])[\ufe0e\ufe0f]|(?<=[0-9#*])\ufe0f(?=\u20e3)"
    f"|(?<=[{_JOINING_SCRIPTS}])[\u200c\u200d](?=[{_JOINING_SCRIPTS}])"
)
_PLAIN = f"[{_ODD_SPACES}]|{USED_IN_SPELLING.pattern}|(?<=[{_EMOJI}]\ufe0f)\u200d[{_EMOJI}]"
# Other pages point out only these, which leaves out ordinary spelling and spaces of another width.
HIDDEN = re.compile(f"{_ODD}(?<=(?!{_PLAIN}).)")


def code_point(character: str) -> str:
    return f"U+{ord(character):04X}"


def show_hidden_characters(text: str) -> str:
    """Replaces each hidden character with its code point, for plain text that cannot hold markup."""
    return HIDDEN.sub(lambda found: f"[{code_point(found[0])}]", text)
