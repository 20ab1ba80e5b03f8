"""The Textual dashboard. It shows the store, acts through `Control`, and reaches OpenCode by a `Link`."""
