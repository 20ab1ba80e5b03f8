"""The loop, as a pure function of a goal, an event and the time. It does no I/O and reads no clock."""
