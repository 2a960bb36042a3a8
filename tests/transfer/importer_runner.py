"""Running an importer without a database."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from cms.core.errors import Invalid
from cms.transfer.importers import importer_for
from cms.transfer.reading.source import Options, Source

SAMPLES = Path(__file__).parent / "samples"


def read(path, **options):
    source = Source(path, Options(**options))
    reading = importer_for(path, source.options.format).read(source)
    records = list(reading.records)
    return SimpleNamespace(
        records=records,
        rows=[record.data for record in records],
        of=lambda name: [record for record in records if record.type == name],
        types={each["name"]: each for each in reading.definitions},
        kinds={field["name"]: field["kind"] for each in reading.definitions for field in each["fields"]},
        notes={note.kind: note for note in source.notes.all()},
        locales=reading.locales,
    )


def refusal(path, **options):
    with pytest.raises(Invalid) as raised:
        read(path, **options)
    return raised.value.detail
