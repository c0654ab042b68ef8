"""What users add to the emulated board: sensors, platform files and a flash that persists."""
