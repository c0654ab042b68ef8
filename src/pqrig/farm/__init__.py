"""Three layers: sensors, gateways and a server, as docs/farm.md describes them."""
