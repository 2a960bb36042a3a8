"""Django's database backends, with waits for locks bounded as `cms.core.db.lock_waits` says."""
