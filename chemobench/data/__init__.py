"""The Dataset type, readers, and the bundled and simulated sets."""
