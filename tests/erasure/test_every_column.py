from django.apps import apps
from django.db import models

from cms.core.stored_text import stored_texts, undeclared_columns


def test_every_text_column_is_erased_or_declared_free_of_content():
    assert undeclared_columns() == [], (
        "Declare these in their app's stored_text.py: see cms/core/stored_text.py"
    )


def test_a_new_column_is_noticed(monkeypatch):
    column = models.TextField()
    column.set_attributes_from_name("aside")
    meta = apps.get_model("changesets.Comment")._meta
    monkeypatch.setattr(meta, "concrete_fields", (*meta.concrete_fields, column))
    assert "changesets.Comment.aside" in undeclared_columns()


def test_declarations_name_what_exists():
    for table in stored_texts():
        lookups = [*table.erased, *table.reported, *table.free, *filter(None, [table.site, table.entry])]
        table.model._base_manager.values(*lookups)
        assert table.noun or not (table.erased_columns or table.reported or table.entry), table.label
