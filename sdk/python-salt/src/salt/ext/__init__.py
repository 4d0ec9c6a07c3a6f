"""`six` is added here when the component is built."""
