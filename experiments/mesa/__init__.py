"""The Mesa models and their agents."""
