"""Which tests to try first on a mutant. The order changes how soon it is killed, and never whether."""

import re
from collections import Counter, defaultdict
from pathlib import Path


class Ranking:
    def __init__(self, watched, sources):
        """Both are by test: what watching it found, and its source."""
        self.seconds = {name: seen["seconds"] for name, seen in watched.items()}
        self.words = {name: _words(name + sources[name]) for name in watched}
        self.uses = Counter(word for words in self.words.values() for word in words)
        self.kills = Counter()
        self.meeting = defaultdict(set)
        for name, seen in watched.items():
            for key in seen["meets"]:
                self.meeting[key].add(name)
        self.rarity = Counter()
        for key, names in list(self.meeting.items()):
            unit, path = key.partition(": ")[0], key.partition("::")[0]
            self.meeting[path] |= names
            for name in names:
                self.rarity[unit, name] += 3 / len(names)
                self.rarity[path, name] += 1 / len(names)

    def credit(self, mutant, killer):
        self.kills.update([(str(mutant.unit), killer), (mutant.unit.path, killer)])

    def tests_for(self, mutant):
        """In turn: one that killed its neighbours, one that uses its words, and one that takes rare paths near it."""
        unit, path = str(mutant.unit), mutant.unit.path
        words = _words(f"{Path(path).stem} {mutant.unit.name} {mutant.name}")
        hunches = [
            lambda name: 3 * self.kills[unit, name] + self.kills[path, name],
            lambda name: sum(self.uses[word] ** -0.5 for word in sorted(words & self.words[name])),
            lambda name: self.rarity[unit, name] + self.rarity[path, name],
        ]
        # Any test that runs some of a file could meet one of its constants.
        names = sorted(self.meeting[mutant.key if mutant.unit.is_function else path])
        orders = [
            sorted(names, key=lambda name, hunch=hunch: -(hunch(name) + 0.01) / (self.seconds[name] + 0.1))
            for hunch in hunches
        ]
        return list(dict.fromkeys(name for turn in zip(*orders, strict=True) for name in turn))


def _words(text):
    return {word[:6] for word in re.findall(r"[a-z]{3,}", text.lower())}
