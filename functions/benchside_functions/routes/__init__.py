"""The HTTP routes that `api.py` serves. `index.py` lists them all."""
