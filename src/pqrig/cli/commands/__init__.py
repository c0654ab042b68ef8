"""One module per command, found by name.

A module's docstring is its help. It defines `add_arguments(parser)` and `run(arguments)`, which
returns the exit status. Slow imports belong inside `run`, because every module loads on each start.
"""
