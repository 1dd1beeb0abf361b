"""Forecasting a log: any recipe, made to learn the change from the latest reading."""
