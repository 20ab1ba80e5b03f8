"""The Textual dashboard. It shows the store, changes goals through `Control`, and reaches OpenCode by a `Link`."""
