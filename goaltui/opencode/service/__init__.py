"""The client for OpenCode's background service, over HTTP."""

import sys

# httpx loads its own command line if rich is installed, which takes 5 MB and 40 ms. This says it is missing.
sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
