"""The networks, in pure torch."""
