"""The library as users call it. The command line goes through the same code."""
