from django.apps import AppConfig


class CallsConfig(AppConfig):
    name = "agents.calls"

    def ready(self) -> None:
        from agents.calls.models import Call, Meter, Tally, Usage
        from agents.calls.recording import REFUSAL_EVENT, note_events, store_refusal_event
        from agents.calls.sliding_window import SIDE_METERS_SQL
        from agents.calls.tripwire import store_tripped_wire
        from agents.credentials.models import TRIP
        from cms.core.db.side_database import keep_in_side_database
        from cms.core.events import add_event_listener
        from cms.core.locks.deferred_writes import DEFERRABLE_WRITES

        for model in (Call, Tally):
            keep_in_side_database(model)
        for meters in (Meter, Usage):
            keep_in_side_database(meters, where=SIDE_METERS_SQL)
        add_event_listener(note_events)
        DEFERRABLE_WRITES.update({REFUSAL_EVENT: store_refusal_event, TRIP: store_tripped_wire})
