"""The AT commands, one module for each group. Importing a module registers its commands."""

from pqrig.modem.commands import basic, connections, mqtt, receive, send, services, wifi
from pqrig.modem.commands.table import execute

__all__ = ["basic", "connections", "execute", "mqtt", "receive", "send", "services", "wifi"]
