
- run: demo.crash
  fails: |-
    Traceback (most recent call last):
      File "src/edges.py", line 29, in crash
        raise RuntimeError("on purpose")
    RuntimeError: on purpose

- run: demo.late
  returns: [LATE, [a, b], "2001-02-03", !!binary "6Q==", 900150983cd24fb0d6963f7d28e17f72]

- run: "demo.typed 80 7 colour=red side=left path=/etc limits='[{a: 1}, {b: 2}]'"
  returns: [[80], 7, red, left, /etc/x, {a: 1.0, b: 2.0}, {x: 1}, [80]]

- run: demo.typed 80 side=up
  fails: the argument 'side' must be one of left, right, not text

- {run: demo.mistake type, fails: "TypeError: user must be str, not int"}
- {run: demo.mistake range, fails: count must be from 0 to 65535}
- {run: demo.mistake surrogate, fails: surrogates not allowed}
- {run: demo.mistake 'returned surrogate', fails: surrogates not allowed}
- {run: demo.mistake object, fails: a value of type object is not data}
- {run: demo.mistake loop, fails: holds itself}
- {run: demo.mistake retcode, fails: no 32-bit integer}
- {run: demo.mistake exit, fails: "SystemExit: 3"}
- {run: demo.mistake recursion, fails: RecursionError}
- {run: demo.mistake import, fails: "hint: a module has only what was imported when it was built"}
- {run: demo.mistake open, fails: FileNotFoundError}
- {run: demo.mistake typo, fails: "Did you mean: 'read_text'?"}
