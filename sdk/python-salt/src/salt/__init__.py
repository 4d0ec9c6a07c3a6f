"""The parts of Salt's library that custom modules use most, written anew for the sandbox."""
