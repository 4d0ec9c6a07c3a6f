// Binds a call's arguments to a function's parameters, as Python does.

import { fit, invalid, nameOf, type Shape } from "./shape.ts";
import type { Data, Value } from "./value.ts";
import { encode } from "./wire.ts";

export interface Parameter {
  name: string;
  doc: string;
  kind: "required" | "optional" | "rest" | "extra";
  shape: Shape;
  /** Only for show: JavaScript applies the default itself. */
  default?: Data;
}

/** A function, as the build read it from the source. */
export interface Signature {
  name: string;
  doc: string;
  parameters: Parameter[];
  isQuery: boolean;
}

export function describe({ name, doc, parameters }: Signature) {
  const described = parameters.map((parameter) => ({
    name: parameter.name,
    doc: parameter.doc,
    kind: parameter.kind,
    typeName: nameOf(parameter.shape),
    default: encode(parameter.default),
  }));
  return { name, doc, parameters: described };
}

/** The function's own arguments. It uses up `positional` and `keywords`. */
export function bind(
  parameters: Parameter[],
  positional: Value[],
  keywords: Map<Value, Value>,
): unknown[] {
  const misfit = (reason: string) => {
    const names = parameters.filter(({ kind }) => kind !== "extra").map(({ name }) => name);
    return invalid(`${reason}\nhint: it takes ${names.join(", ") || "no arguments"}`);
  };
  const bound = parameters.flatMap(({ name, kind, shape }): unknown[] => {
    const subject = `the argument '${name}'`;
    if (kind === "extra") return [keywords];
    if (kind === "rest") return positional.splice(0).map((item) => fit(item, shape, subject));
    if (positional.length && keywords.has(name)) {
      throw invalid(`${subject} is given both by position and by name`);
    }
    const value = positional.length ? positional.shift() : keywords.get(name);
    keywords.delete(name);
    if (kind === "optional" && (value ?? null) === null) return [undefined];
    if (value === undefined) throw misfit(`${subject} is missing`);
    return [fit(value, shape, subject)];
  });
  if (positional.length) throw misfit(`there are too many arguments, by ${positional.length}`);
  if (keywords.size && !parameters.some(({ kind }) => kind === "extra")) {
    throw misfit(`there is no argument '${keywords.keys().next().value}'`);
  }
  return bound;
}
