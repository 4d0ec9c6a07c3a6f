def where():
    return "loose"
