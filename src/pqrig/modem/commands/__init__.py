"""The AT commands, one module for each group. Importing a module registers its commands."""

from pqrig.modem.commands import basic, connections, receive, send, services, wifi
from pqrig.modem.commands.table import execute

__all__ = ["basic", "connections", "execute", "receive", "send", "services", "wifi"]
