"""The running guard: feeds the engine what happens on a host, and carries out what it decides."""
