import pytest

from cms.changesets.reverts.text_merge import merge_texts


@pytest.mark.parametrize(
    ("base", "one", "other", "merged"),
    [
        ("Helo. Spam!", "Helo.", "Hello. Spam!", "Hello."),
        ("Spam! Helo.", "Helo.", "Spam! Hello.", "Hello."),
        ("A. Spam! B.", "A. B.", "A. Spam! New. B.", "A. New. B."),
        ("A. Spam!", "A.", "A. Spam! New.", "A. New."),
        ("Spam!", "", "Spam! Fine.", "Fine."),
        ("A. Spam! B.", "A. B.", "A. C.", None),
        ("A. Spam! B. C.", "A. B. C.", "A. B. D.", "A. B. D."),
        ("- a\r\n- spam\r\n- b\r\n", "- a\r\n- b\r\n", "- A\r\n- spam\r\n- b\r\n", "- A\r\n- b\r\n"),
        ("<p>Helo</p><p>Spam</p>", "<p>Helo</p>", "<p>Hello</p><p>Spam</p>", "<p>Hello</p>"),
        ("<p>A</p><p>Spam.</p>", "<p>A</p>", "<p>A</p><p>Spam. Fine.</p>", None),
        ("你号。垃圾。", "你号。", "你好。垃圾。", "你好。"),
        ("It is a chep, bad mug.", "It is a chep mug.", "It is a cheap, bad mug.", None),
        ("A. B.", "New. A. B.", "A. C.", "New. A. C."),
        ("", "One.", "Other.", None),
        ("", "<p>One</p>", "Other.", None),
    ],
)
def test_two_changes_merge_unless_they_meet_in_a_sentence(base, one, other, merged):
    assert merge_texts(base, one, other) == merge_texts(base, other, one) == merged
