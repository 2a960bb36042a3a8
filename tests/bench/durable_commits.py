"""What waiting for the disk costs on SQLite. Set TMPDIR to choose the disk."""

from tests.bench.in_process import Shop, compare, connection, send


def main():
    shop = Shop(1000)
    person, (_, agent) = shop.operator(), shop.agent({})

    def call(mode, token, method):
        def work(number):
            connection.connection.execute(f"PRAGMA synchronous={mode}")
            price = {"base_version": "latest", "data": {"price": number + len(mode) / 10}}
            send(
                token, method, f"{shop.path}/entries/{shop.ids[number]}", price if method == "PATCH" else None
            )

        return work

    compare(
        {
            "A write, durable": call("FULL", person, "PATCH"),
            "A write, not waiting": call("NORMAL", person, "PATCH"),
            "An agent's read": call("FULL", agent, "GET"),
            "A person's read": call("FULL", person, "GET"),
        }
    )


if __name__ == "__main__":
    main()
