import pytest

from cms.core.db.compiled_queries import compiled_query
from cms.core.models import Site
from cms.entries.models import Entry, Version


def test_it_gives_what_the_orm_gives_and_is_built_once(shop):
    built = []

    def site(name, slug):
        built.append(slug)
        return Site.objects.filter(slug=slug, name=name, id__gt=0).values_list("id", "locales", "created_at")

    compiled = compiled_query(site)
    assert compiled("Shop", "other") == compiled("Shop", "<argument 0>") == compiled("Shop", "' OR '1") == []
    found = compiled("Shop", "shop")
    assert len(built) == 1
    assert found == list(site("Shop", "shop")) != []


def test_an_argument_that_is_changed_on_the_way_is_refused(db):
    with pytest.raises(TypeError, match="unchanged"):
        compiled_query(lambda start: Site.objects.filter(slug__startswith=start).values_list("id"))("s")


@pytest.mark.parametrize("others", [0, 300_000])
def test_in_list_takes_any_number_of_values(mug, others):
    ids = {mug["id"], *map(str, range(others))}
    assert Version.objects.filter(entry__id__in_list=ids).count() == 1
    assert not Version.objects.filter(entry__id__in_list=[]).exists()


def test_it_takes_numbers_and_lists_of_any_length(shop, editor, mug):
    cup = editor.create("product", name="Cup")
    entries = compiled_query(
        lambda ids, site: Entry.objects.filter(site=site, id__in_list=ids).order_by("id").values_list("id")
    )
    for ids in ([], [mug["id"]], [cup["id"]], sorted([mug["id"], cup["id"]])):
        assert entries(set(ids), shop.id) == [(each,) for each in ids]
        assert entries(set(ids), shop.id + 1) == []
