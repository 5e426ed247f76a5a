"""The commands that simulate: compare, run, policies, audit, sweep and fit."""
