from cms.core.stored_text import StoredText, declare_stored_text

declare_stored_text(
    StoredText(
        "automations.Automation",
        "Automations",
        erased=["failure"],
        reported=["name", "task", "trigger"],
        free=["seen_events"],
        site="site",
    ),
    StoredText("automations.WaitingEntry", free=["chain"]),
)
