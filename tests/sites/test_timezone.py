import pytest

from cms.core.actor import System
from cms.core.errors import Invalid
from cms.sites.actions import create_site, update_site
from cms.sites.queries import site_document

ROOT = System("test")


def test_a_site_keeps_its_time_zone(db):
    site = create_site(ROOT, {"slug": "atelier"})
    assert site_document(ROOT, site)["timezone"] == "UTC"
    site = update_site(ROOT, site, {"timezone": "Europe/Berlin"})
    assert site_document(ROOT, update_site(ROOT, site, {"name": "Atelier"}))["timezone"] == "Europe/Berlin"


@pytest.mark.parametrize("name", ["Europe/Berln", "localtime", "../etc", "+02:00"])
def test_an_unknown_time_zone_is_refused(db, name):
    with pytest.raises(Invalid, match="There is no time zone"):
        create_site(ROOT, {"slug": "atelier", "timezone": name})
