"""A submodule is made when it is imported, and calls through `__states__`."""
