"""The modem on its own, in real time, on a pseudo-terminal or a serial adapter."""
