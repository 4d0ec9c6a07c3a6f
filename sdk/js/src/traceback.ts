// Shows an exception by the lines of the author's files, not those of the bundle.

/** For each line of the bundle, the `FILE:LINE` that it came from, or "" for the SDK's own. */
let origins: string[] = [];

export function setOrigins(table: string[]): void {
  origins = table;
}

export function traceback(thrown: unknown): string {
  if (!(thrown instanceof Error)) return `uncaught exception: ${show(thrown)}`;
  const frames = [...String(thrown.stack).matchAll(/at (.*) \(.*bundle\.js:(\d+):\d+\)/g)];
  const lines = frames.flatMap(([, name, line]) => {
    const origin = origins[Number(line) - 1];
    return origin ? [`    at ${name} (${origin})`] : [];
  });
  if (thrown.cause !== undefined) lines.push(`caused by ${show(thrown.cause)}`);
  return [show(thrown), ...lines].join("\n");
}

/** Any value as text for people. It never throws. */
export function show(value: unknown): string {
  try {
    if (typeof value !== "object" || value instanceof Error) return String(value);
    return JSON.stringify(value, (_, item) =>
      item instanceof Map ? [...item] : typeof item === "bigint" ? String(item) : item,
    );
  } catch {
    return "an object that cannot be shown";
  }
}
