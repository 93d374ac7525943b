"""The command line: one module a command, and the only code that prints or exits.

Commands import what they need when they run, so that `--help` stays quick.
"""
