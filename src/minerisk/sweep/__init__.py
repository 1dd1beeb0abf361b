"""A multirun: its grid of jobs, their launch and their resumption."""
