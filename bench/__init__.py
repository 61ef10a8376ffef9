"""Comparisons with pgbench and others. Run them with ./dev bench."""
