"""TCP in virtual time: routes, links, connections, and the way out to real sockets."""
