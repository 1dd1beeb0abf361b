"""The gate, the registry and its history."""
