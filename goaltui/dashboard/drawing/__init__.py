"""Pure functions from stored facts to styled lines. Foreign text enters through `ink`, and stays text."""
