who: world
