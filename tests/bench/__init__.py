"""Times whole `salt-call` processes, Saltern's beside stock Salt's, and checks every answer."""
