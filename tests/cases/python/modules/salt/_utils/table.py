def evaluate(expressions, names):
    """A line for each expression, with its value or its exception."""
    lines = []
    for expression in filter(None, map(str.strip, expressions.splitlines())):
        try:
            shown = repr(eval(expression, names))
        except Exception as error:
            shown = f"{type(error).__name__}: {error}"
        lines.append(f"{expression} -> {shown}")
    return "\n".join(lines)
