import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cms.schema import word_alignment
from cms.schema.word_alignment import diff_words


def paragraphs(count, words=92):
    chance = random.Random(1)
    return [[f"w{int(chance.paretovariate(0.4))}" for _ in range(words)] for _ in range(count)]


def changed(before, after):
    pairs = list(diff_words(before, after))
    assert tuple("".join(side) for side in zip(*pairs, strict=True)) == (before, after)
    return [(old.strip(), new.strip()) for old, new in pairs if old != new]


@pytest.mark.parametrize("between", ["\n\n", "\n", "</p><p>"])
@pytest.mark.parametrize("count", [20, 400])
def test_one_word_in_each_paragraph_is_all_that_differs(between, count):
    def text(word):
        return between.join(" ".join([*each[:40], word, *each[40:]]) for each in paragraphs(count))

    assert changed(text("red"), text("blue")) == [("red", "blue")] * count


def test_a_text_that_repeats_itself_is_still_compared_by_word():
    sentence = "The mug is not safe in an oven. "
    assert changed(
        f"A {sentence * 3000}", f"{sentence * 2000}{sentence.replace('not ', '')}{sentence * 999}"
    ) == [
        ("A", ""),
        ("not", ""),
    ]


def test_a_moved_paragraph_leaves_the_rest_unchanged():
    old = [" ".join(each) for each in paragraphs(200)]
    new = [old[100], *old[:100], *old[101:]]
    differing = changed("\n\n".join(old), "\n\n".join(new))
    assert sum(len(f"{gone} {come}".split()) for gone, come in differing) <= 2 * 92


texts = st.lists(
    st.sampled_from(["a", "cat", "b", "c", " ", " ", "\n", ".", "猫"]), min_size=1, max_size=80
).map("".join)


@given(texts, texts)
def test_cutting_a_long_text_up_loses_nothing(before, after):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in {"_MOST_PAIRS": 9, "_FEW_EDITS": 2, "_ANCHOR_WORDS": 2}.items():
            patch.setattr(word_alignment, name, value)
        changed(before, after)
