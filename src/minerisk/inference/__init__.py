"""Fitted models and imputers as plain records that predict with NumPy alone.

These records are what a stored model holds, so their fields are part of the model format.
"""
