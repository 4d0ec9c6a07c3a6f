known_by: grain
