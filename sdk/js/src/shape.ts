// Fits the values that users write, which YAML often types other than they meant, to declared types.

import { SaltError } from "./error.ts";
import * as utf8 from "./utf8.ts";
import { Float, type Value } from "./value.ts";

/** A parameter's type, as the build read it from the source. */
export type Shape =
  | { is: "any" | "null" | "text" | "boolean" | "number" | "integer" | "bigint" | "bytes" }
  | { is: "literal"; value: string | number }
  | { is: "list" | "record"; item: Shape }
  | { is: "map"; key: Shape; item: Shape }
  | { is: "object"; fields: { name: string; shape: Shape; optional: boolean }[] }
  | { is: "union"; options: Shape[] };

const NAMES = {
  any: "any value",
  null: "null",
  text: "text",
  boolean: "true or false",
  number: "a number",
  integer: "an integer",
  bigint: "an integer",
  bytes: "bytes",
  record: "a mapping",
  map: "a mapping",
  object: "a mapping",
};
const INTEGER = /^\s*[-+]?\d+\s*$/;

/** For `sys.doc` and for errors. */
export function nameOf(shape: Shape): string {
  switch (shape.is) {
    case "literal":
      return String(shape.value);
    case "list":
      return `${nameOf(shape.item)}, or a list of such`;
    case "union": {
      const options = shape.options.filter((option) => option.is !== "null");
      const names = [...new Set(options.map(nameOf))];
      const isChoice = options.every((option) => option.is === "literal");
      return isChoice ? `one of ${names.join(", ")}` : names.join(" or ");
    }
    default:
      return NAMES[shape.is];
  }
}

/** `subject` begins the error, which shows no text: that may be a secret. */
export function fit(value: Value, shape: Shape, subject: string): unknown {
  const fitted = convert(value, shape, subject);
  if (fitted !== undefined) return fitted;
  throw invalid(`${subject} must be ${nameOf(shape)}, not ${describe(value)}`);
}

export function invalid(message: string): SaltError {
  return new SaltError(message, "invalid-arguments");
}

/** Undefined if the value is of another type. */
function convert(value: Value, shape: Shape, subject: string): unknown {
  switch (shape.is) {
    case "any":
      return value;
    case "null":
      return value === null ? null : undefined;
    case "text":
      return toText(value);
    case "boolean":
      if (value === null || /^(false|no|off|0|none|)$/i.test(toText(value) ?? "?")) return false;
      return /^(true|yes|on|1)$/i.test(toText(value) ?? "?") || undefined;
    case "number":
      if (typeof value === "number" || value instanceof Float) return Number(value);
      if (typeof value !== "string" || !value.trim()) return undefined;
      if (INTEGER.test(value)) return convert(value, { is: "integer" }, subject);
      return Number.isNaN(Number(value)) ? undefined : Number(value);
    case "integer": {
      const number = Number(toBigInt(value));
      return Number.isSafeInteger(number) ? number : undefined;
    }
    case "bigint":
      return toBigInt(value);
    case "bytes":
      if (typeof value === "string") return utf8.encode(value);
      return value instanceof Uint8Array ? value : undefined;
    case "literal":
      return toText(value) === String(shape.value) ? shape.value : undefined;
    case "list": {
      const items = Array.isArray(value) ? value : value === null ? [] : [value];
      return items.map((item) => fit(item, shape.item, `each item of ${subject}`));
    }
    case "union":
      return convertToOneOf(value, shape.options, subject);
    default:
      return value instanceof Map ? convertMapping(value, shape, subject) : undefined;
  }
}

/** An option that the value already is goes before one that it could be made into. */
function convertToOneOf(value: Value, options: Shape[], subject: string): unknown {
  const own = shapesOf(value);
  for (const option of [...options.filter(({ is }) => own.includes(is)), ...options]) {
    const converted = convert(value, option, subject);
    if (converted !== undefined) return converted;
  }
  return undefined;
}

function convertMapping(map: Map<Value, Value>, shape: Shape, subject: string): unknown {
  const entries = (key: Shape, item: Shape) =>
    Array.from(map, (entry): [unknown, unknown] => [
      fit(entry[0], key, `each key of ${subject}`),
      fit(entry[1], item, `each value of ${subject}`),
    ]);
  if (shape.is === "map") return new Map(entries(shape.key, shape.item));
  // With no prototype, `__proto__` and `constructor` are keys like any other.
  const object = Object.create(null);
  if (shape.is === "record") {
    for (const [key, item] of entries({ is: "text" }, shape.item)) object[key as string] = item;
  } else if (shape.is === "object") {
    for (const key of map.keys()) {
      if (!shape.fields.some(({ name }) => name === key)) {
        throw invalid(`${subject} has no key '${key}'`);
      }
    }
    for (const { name, optional, shape: field } of shape.fields) {
      const item = map.get(name);
      if (optional && (item ?? null) === null) continue;
      if (item === undefined) throw invalid(`${subject} needs the key '${name}'`);
      object[name] = fit(item, field, `'${name}' in ${subject}`);
    }
  }
  return object;
}

/** A number or a boolean is taken as Python prints it. */
function toText(value: Value): string | undefined {
  if (typeof value === "boolean") return value ? "True" : "False";
  if (value instanceof Float) return value.toFixed(1);
  if (value instanceof Uint8Array) {
    const text = utf8.decodeLossy(value);
    return utf8.encode(text).toBase64() === value.toBase64() ? text : undefined;
  }
  return typeof value === "object" ? undefined : String(value);
}

function toBigInt(value: Value): bigint | undefined {
  const text = toText(value) ?? "";
  return INTEGER.test(text) ? BigInt(text) : undefined;
}

function shapesOf(value: Value): Shape["is"][] {
  if (value === null) return ["null"];
  if (typeof value === "string") return ["text", "literal"];
  if (typeof value === "boolean") return ["boolean"];
  if (typeof value === "bigint") return ["bigint"];
  if (value instanceof Uint8Array) return ["bytes"];
  if (value instanceof Map) return ["map", "record", "object"];
  return Array.isArray(value) ? ["list"] : ["number", "integer", "bigint"];
}

function describe(value: Value): string {
  const [is] = shapesOf(value);
  if (is === "list") return "a list";
  const isShown = is === "number" || is === "bigint" || is === "boolean";
  return (isShown && toText(value)) || NAMES[is as keyof typeof NAMES];
}
