"""Runs the code that the README and docs show, and follows their links. docs/install.md has the rules."""
