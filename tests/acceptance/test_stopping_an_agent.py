"""From the admin alone, following its links, an operator learns that an agent has gone wrong, stops it and undoes it."""

import re
from html import unescape

from tests.api_client import ok
from tests.change_sets import propose, release, update
from tests.form_filling import Form


def follow(page, words):
    links = re.findall(r'<a [^>]*href="([^"]+)"[^>]*>(.*?)</a>', page.text, re.DOTALL)
    address = next(href for href, inside in links if re.sub(r"<[^>]*>", "", inside).strip() == words)
    return page.client.get(unescape(address), follow=True)


def test_the_home_page_leads_to_the_damage_and_to_its_undoing(hire, admin_of, editor, live_mug):
    cup = editor.publish(editor.create("product", name="Cup", price=8))
    bot = hire("stock-bot", "--site shop --allow product:read,update:name,price --tripwire 3/15m")
    ok(release(editor, propose(bot, update(live_mug, price=0.1))))
    editor.update(live_mug, cost=4)
    bot.update(cup, name="Cup \u202eelpmaxe.live")
    propose(bot, update(cup, price=0.1))
    assert [bot.patch(cup, data={"cost": 0}).status_code for _ in range(4)] == [403, 403, 403, 401]

    home = admin_of("operator").get("/admin/")
    assert "was paused after 3 denied calls" in home.text
    assert ">Paused<" in home.text
    overview = follow(home, "See the agent")
    assert [(each["words"], each["times"]) for each in overview.context["denials"]] == [
        ("May not change `cost` on `product`", 3)
    ]
    assert "U+202E</span>elpmaxe.live</ins>" in follow(follow(overview, "Entries touched"), "Update").text

    prepared = Form(follow(overview, "Undo its work"), "span").send()
    assert "1 unfinished change set was withdrawn" in prepared.text
    assert Form(follow(prepared, "Review and publish"), "move").send(do="publish").status_code == 302

    assert editor.data(live_mug, view="live") == live_mug["data"]
    assert editor.data(live_mug) == live_mug["data"] | {"cost": 4}
    assert editor.data(cup) == cup["data"]
    assert "Nothing waits for you" in home.client.get("/admin/").text
    assert bot.get("/me").status_code == 401
