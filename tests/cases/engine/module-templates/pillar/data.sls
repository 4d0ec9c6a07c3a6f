probe: {open: {a: 1}, closed: hunter2}
