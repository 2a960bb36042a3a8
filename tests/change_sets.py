"""Change sets in tests."""

from tests.api_client import SHOP, ok

SETS = f"{SHOP}/change-sets"


def at(change_set):
    return f"{SETS}/{change_set['id']}"


def update(entry, **data):
    return {"op": "update", "entry": entry["id"], "base_version": entry["version"], "data": data}


def propose(caller, *operations, submit=True):
    return ok(caller.post(SETS, title="Prices", operations=list(operations), submit=submit), 201)


def release(person, change_set, **more):
    """Publishes it as it now stands."""
    return person.post(at(change_set), "/publish", digest=ok(person.get(at(change_set)))["digest"], **more)


def carry_out(person, *operations):
    return ok(release(person, propose(person, *operations)))


def redefine(caller, name, change):
    """A `define` operation. `change` gets the fields by name, to alter in place."""
    definition = ok(caller.get(f"{SHOP}/types/{name}"))
    fields = {field["name"]: field for field in definition["fields"]}
    change(fields)
    return {"op": "define", "definition": definition | {"fields": list(fields.values())}}
