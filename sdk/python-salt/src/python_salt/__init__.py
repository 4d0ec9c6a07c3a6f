"""Runs Salt's own Python files: modules, states, runners, grains and `#!py`.

It gives them Salt's globals and a standard library that reaches the machine by host calls. It
enforces nothing: the host checks every call, whatever a file does to this code.
"""
