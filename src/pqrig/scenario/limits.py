"""How large a scenario may be. Each limit is checked before anything starts."""

MAX_NODES = 1000
MAX_BROKERS = 32
MAX_DURATION = "366 d"
MAX_FILE_BYTES = 1024 * 1024
MAX_TIMELINE_ENTRIES = 10_000
#: Over all nodes. Periodic workloads that pass it, or a node's own limit, are not written out.
MAX_SCHEDULED_READINGS = 200_000
MAX_FEED_ROWS = 1_000_000
