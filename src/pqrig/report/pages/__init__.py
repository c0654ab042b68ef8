"""One module for each kind of report, with `build(document) -> Page`."""
