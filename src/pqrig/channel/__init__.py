"""MQTT inside an authenticated, encrypted channel, as docs/handshake.md specifies it.

This is a research protocol. It has not been audited.
"""
