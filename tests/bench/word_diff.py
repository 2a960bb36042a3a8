"""What the word-by-word difference of two long texts costs, in CPU time.

    uv run python -m tests.bench.word_diff

It fails if two texts of 20,000 words take a second or more, however they differ.
"""

import random
import sys
import time

from cms.admin.word_diff import word_diff_html

chance = random.Random(1)


def words(count):
    return [f"w{int(50_000 ** chance.random())}" for _ in range(count)]


def edited(old, every):
    return [f"{word}x" if place % every == 0 else word for place, word in enumerate(old)]


def seconds(name, old, new):
    start = time.process_time()
    word_diff_html(" ".join(old), " ".join(new))
    taken = time.process_time() - start
    print(f"{len(old):>8,} words, {name:<28}{taken:8.3f} s")
    return taken


def slowest(count):
    old, repeated = words(count), words(8) * (count // 8)
    return max(
        seconds("one in 100 changed", old, edited(old, 100)),
        seconds("one in 3 changed", old, edited(old, 3)),
        seconds("halves swapped", old, old[count // 2 :] + old[: count // 2]),
        seconds("one sentence repeated", repeated, edited(repeated, 100)),
        seconds("unrelated", old, words(count)),
    )


if __name__ == "__main__":
    worst = slowest(20_000)
    # About as much as an entry can hold.
    slowest(180_000)
    sys.exit(worst >= 1)
