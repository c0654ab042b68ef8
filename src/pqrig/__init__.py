"""A testbed for post-quantum MQTT devices."""
