"""What componentize-py runs: readies the interpreter, and names the classes of the exports."""

import sys

# The native `datetime` knows only UTC here. The one in Python asks `time`, which asks the host.
sys.modules["_datetime"] = None  # type: ignore[assignment]

from python_salt import snapshot  # noqa: E402

snapshot.prepare()

# It imports from the standard library, whose functions had to be replaced first.
from python_salt import exports  # noqa: E402

snapshot.seal()

Loader = exports.Loader
ExecutionFunctions = RunnerFunctions = exports.Calls
StateFunctions = exports.States
