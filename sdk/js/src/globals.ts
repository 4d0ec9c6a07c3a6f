// Globals that QuickJS lacks, or that its snapshot would freeze. They are set before a module's code runs.

import * as log from "./host/log.ts";
import { randomBytes } from "./host/system.ts";

const { trace, debug, info, warning, error } = log;
Object.assign(globalThis, { console: { trace, debug, info, log: info, warn: warning, error } });

// QuickJS's own seed is chosen at build time, so every job would draw the same numbers.
Math.random = () => Number(new DataView(randomBytes(8).buffer).getBigUint64(0) >> 11n) / 2 ** 53;

// The SDK's frames count towards the limit, though they are not shown.
Object.assign(Error, { stackTraceLimit: 50 });
