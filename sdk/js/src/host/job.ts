// The job that the module runs in, and the other modules.
// A key is a path such as `nginx:server:port`. One that is not set gives `undefined`.

import host from "salt:module/job@1.0.0";
import { checked } from "../error.ts";
import { Outcome, Reply } from "../outcome.ts";
import type { Data, Mapping, Value } from "../value.ts";
import { decode, encode, encodeMapping } from "../wire.ts";
import { text } from "./lower.ts";

function lookUp(find: (key: string) => string | null, key: string): Value | undefined {
  const found = checked(() => find(text(key)));
  return found === null ? undefined : decode(found);
}

/** True under `test=True`. The host then refuses every change. */
export function isDryRun(): boolean {
  return host.isDryRun();
}

export function grain(key = ""): Value | undefined {
  return lookUp(host.grain, key);
}

/** Needs `pillar`. Without a key it gives the part that the module may see. */
export function pillar(key = ""): Value | undefined {
  return lookUp(host.pillar, key);
}

/** Needs `config`. Without a key it gives the part that the module may see. */
export function config(key = ""): Value | undefined {
  return lookUp(host.config, key);
}

/** Calls an execution function, such as `service.reload`. Needs `call`. */
export function call(
  name: string,
  positional: readonly Data[] = [],
  keywords: Mapping = {},
): Value {
  return callForReply(name, positional, keywords).value;
}

/** As `call`, with the return code. */
export function callForReply(
  name: string,
  positional: readonly Data[] = [],
  keywords: Mapping = {},
): Reply<Value> {
  const given = { positional: encode(positional), keywords: encodeMapping(keywords) };
  const { value, retcode } = checked(() => host.call(text(name), given));
  return new Reply(decode(value), retcode);
}

/** Applies a state function. Needs `states`. */
export function apply(name: string, keywords: Mapping): Outcome<Map<Value, Value>> {
  const done = checked(() => host.apply(text(name), encodeMapping(keywords)));
  const [changes, extra] = [done.changes, done.extra].map(decode) as Map<Value, Value>[];
  return new Outcome(done.verdict, done.comment, changes, extra);
}

/** Whether an execution function exists. */
export function hasFunction(name: string): boolean {
  return host.hasFunction(text(name));
}

/** Needs `events`. A dry run refuses it. */
export function sendEvent(tag: string, data: Data): void {
  checked(() => host.sendEvent(text(tag), encode(data)));
}
