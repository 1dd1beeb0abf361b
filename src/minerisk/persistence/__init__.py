"""The model format: how a fitted model is written to a folder, and read back."""
