import type { Integer, Keywords, Value } from "salt";
import { Float, fs, job, Reply, SaltError, system } from "salt";

export function echo(value: Value) {
  return value;
}

export function lookup(key: string) {
  return job.pillar(key);
}

export function kinds(key: string) {
  return (job.pillar(key) as Value[]).map((item) => {
    if (item === null) return "null";
    if (typeof item === "boolean") return "bool";
    if (typeof item === "bigint" || Number.isInteger(item)) return "int";
    if (typeof item === "number" || item instanceof Float) return "float";
    if (typeof item === "string") return "text";
    if (item instanceof Uint8Array) return "bytes";
    return item instanceof Map ? "map" : "list";
  });
}

export function keys(value: Map<Value, Value>) {
  return [...value.keys()];
}

export function large(size: Integer) {
  const answer = job.call("conformance.echo", ["x".repeat(size)]) as string;
  return [answer.length, system.digest("sha256", answer)];
}

/**
 * Greets someone.
 * @param who Whom to greet.
 * @param times How often.
 * @param loud Whether to shout.
 */
export function greet(who: string, times: Integer = 1, loud = false) {
  return `Hello, ${who}${loud ? "!" : "."}`.repeat(times);
}

export function gather(extra: Keywords, ...rest: Value[]) {
  return [rest, extra];
}

export function fail(message: string) {
  throw new SaltError(message);
}

export function crash() {
  throw new RangeError("on purpose");
}

export function exit_with(retcode: Integer) {
  return new Reply("leaving", retcode);
}

export function errors() {
  const cache = fs.cacheDirectory();
  const attempts = [
    () => job.pillar("secret"),
    () => fs.read(`${cache}/missing`),
    () => fs.createDirectory(cache),
  ];
  return attempts.map((attempt) => {
    try {
      return attempt();
    } catch (error) {
      return (error as SaltError).kind;
    }
  });
}
