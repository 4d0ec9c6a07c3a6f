// The files of the file roots, and rendering. A `salt://` URL needs `sources`.

import host from "salt:module/sources@1.0.0";
import { checked } from "../error.ts";
import type { Mapping, Value } from "../value.ts";
import { decode, encodeMapping } from "../wire.ts";
import type { Entry, Metadata } from "./fs.ts";
import { text } from "./lower.ts";
import { Reader } from "./reader.ts";

/** A URL, or text with a name for error messages. */
export type Template = string | { text: string; name?: string };

/** Null if there is no such file. */
export function stat(url: string): Metadata | null {
  return checked(() => host.stat(text(url)));
}

export function open(url: string): Reader {
  return new Reader(checked(() => host.open(text(url))));
}

/** Everything below a folder, at any depth, named relative to it and sorted. */
export function listTree(url: string): Entry[] {
  return checked(() => host.listTree(text(url)));
}

/** `jinja` gives text, and `jinja|yaml` data. `context` holds further variables. */
export function render(template: Template, renderer = "jinja", context: Mapping = {}): Value {
  const source =
    typeof template === "string"
      ? { tag: "url", val: text(template) }
      : { tag: "text", val: [text(template.name ?? "template"), text(template.text)] };
  return decode(checked(() => host.render(source, text(renderer), encodeMapping(context))));
}
