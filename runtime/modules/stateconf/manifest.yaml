format: 1
name: stateconf
summary: Holds the settings and goals of the stateconf renderer.
