// Checks what goes to the host. The bindings trap on a wrong type, where these throw.

import * as utf8 from "../utf8.ts";

/** Text stands for its UTF-8. */
export type Content = string | Uint8Array;

/** Names with their values. */
export type Pairs = Iterable<readonly [string, string]> | Readonly<Record<string, string>>;

export function text(value: string): string {
  if (typeof value !== "string") throw new TypeError(`expected a string, not ${typeof value}`);
  if (!value.isWellFormed()) throw new TypeError("a string holds half of a surrogate pair");
  return value;
}

export function bytes(value: Content): Uint8Array {
  return value instanceof Uint8Array ? value : utf8.encode(text(value));
}

export function number(value: number): number {
  if (typeof value !== "number") throw new TypeError(`expected a number, not ${typeof value}`);
  return value;
}

export function integer(value: number, least = 0, most = 2 ** 32 - 1): number {
  if (Number.isInteger(number(value)) && value >= least && value <= most) return value;
  throw new RangeError(`expected an integer from ${least} to ${most}, not ${value}`);
}

export function choice<T extends string>(value: T, words: T[]): T {
  if (words.includes(value)) return value;
  throw new RangeError(`expected one of ${words.join(", ")}, not ${value}`);
}

export function optional<T>(value: T | null | undefined, check: (value: T) => T): T | null {
  return value === undefined || value === null ? null : check(value);
}

export function pairs(value: Pairs): string[][] {
  const entries = Symbol.iterator in value ? [...value] : Object.entries(value);
  return entries.map(([name, item]) => [text(name), text(item)]);
}
