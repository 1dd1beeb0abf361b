"""From cells to values: numbers, dates and labels."""
