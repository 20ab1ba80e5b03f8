"""`goaltui demo`: the real guard and dashboard, with scripted models in temporary projects."""
