// Values as the tagged JSON that wit/types.wit describes.

import { type Data, Float, type Mapping, type Value } from "./value.ts";

const DEPTH_LIMIT = 128;

export function encode(value: Data, depth = 0): string {
  if (value === null || value === undefined) return "null";
  switch (typeof value) {
    case "boolean":
      return String(value);
    case "string":
      return JSON.stringify(value.toWellFormed());
    case "number":
      return Number.isSafeInteger(value) ? String(value) : encodeFloat(value);
    case "bigint":
      return Number.isSafeInteger(Number(value)) ? String(value) : `{"$int":"${value}"}`;
  }
  if (value instanceof Float) return encodeFloat(value.valueOf());
  if (value instanceof Uint8Array) return `{"$bytes":"${value.toBase64()}"}`;
  if (!Array.isArray(value)) return encodeMapping(value as Mapping, depth);
  checkDepth(depth);
  const items = [];
  for (const item of value) items.push(encode(item, depth + 1));
  return `[${items.join()}]`;
}

export function encodeMapping(mapping: Mapping, depth = 0): string {
  checkDepth(depth);
  const entries = entriesOf(mapping);
  const looksTagged = entries.length === 1 && String(entries[0][0]).startsWith("$");
  const isPlain = !looksTagged && entries.every(([key]) => typeof key === "string");
  const parts = [];
  for (const entry of entries) {
    const key = encode(entry[0], depth + 1);
    const item = encode(entry[1], depth + 1);
    parts.push(isPlain ? `${key}:${item}` : `[${key},${item}]`);
  }
  return isPlain ? `{${parts.join()}}` : `{"$map":[${parts.join()}]}`;
}

function entriesOf(mapping: Mapping): [Data, Data][] {
  if (mapping instanceof Map) return [...mapping];
  const prototype = Object.getPrototypeOf(mapping);
  if (prototype === null || prototype === Object.prototype) return Object.entries(mapping);
  throw new TypeError(`Salt has no value for a ${prototype.constructor?.name}`);
}

function checkDepth(depth: number): void {
  if (depth + 1 >= DEPTH_LIMIT) {
    throw new RangeError(`a value holds itself, or nests ${DEPTH_LIMIT} deep`);
  }
}

function encodeFloat(number: number): string {
  if (Number.isNaN(number)) return '{"$float":"nan"}';
  if (!Number.isFinite(number)) return `{"$float":"${number < 0 ? "-" : ""}inf"}`;
  return Object.is(number, -0) ? "-0.0" : number.toExponential();
}

/** Reads the host's text. `JSON.parse` would move keys such as "80" and take 1.0 for 1. */
export function decode(text: string): Value {
  return new Parser(text).value();
}

class Parser {
  private at = 0;

  constructor(private readonly text: string) {}

  value(): Value {
    switch (this.peek()) {
      case '"':
        return this.string();
      case "[": {
        const items = [];
        while (this.hasMore("]")) items.push(this.value());
        return items;
      }
      case "{": {
        const map = new Map<Value, Value>();
        while (this.hasMore("}")) {
          const key = this.value();
          this.peek();
          this.at++;
          map.set(key, this.value());
        }
        return map.size === 1 ? untag(map) : map;
      }
      default:
        return this.word();
    }
  }

  private peek(): string {
    while (this.text[this.at] <= " ") this.at++;
    return this.text[this.at];
  }

  /** Steps over an opening bracket or a comma, and says whether an item follows. */
  private hasMore(close: string): boolean {
    if (this.peek() !== close) this.at++;
    if (this.peek() !== close) return true;
    this.at++;
    return false;
  }

  private string(): string {
    const { text, at: start } = this;
    let end = start;
    let backslashes: number;
    do {
      end = text.indexOf('"', end + 1);
      backslashes = 0;
      while (text[end - backslashes - 1] === "\\") backslashes++;
    } while (backslashes % 2);
    this.at = end + 1;
    return JSON.parse(text.slice(start, this.at));
  }

  private word(): Value {
    const { text, at: start } = this;
    let end = start;
    while (end < text.length && !",]}".includes(text[end])) end++;
    this.at = end;
    const word = text.slice(start, end);
    const value = JSON.parse(word);
    if (!Number.isInteger(value)) return value;
    if (word.includes(".") || word.includes("e")) return new Float(value);
    return Number.isSafeInteger(value) ? value : BigInt(word);
  }
}

function untag(map: Map<Value, Value>): Value {
  const [[tag, content]] = map;
  switch (tag) {
    case "$bytes":
      return Uint8Array.fromBase64(content as string);
    case "$int":
      return BigInt(content as string);
    case "$float":
      return Number((content as string).replace("inf", "Infinity"));
    case "$map":
      return new Map(content as [Value, Value][]);
    default:
      return map;
  }
}
