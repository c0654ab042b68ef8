"""An ESP32 running ESP-AT, as its host and its network see it."""
