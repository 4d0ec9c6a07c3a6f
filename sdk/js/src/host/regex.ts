// Regular expressions in Python's syntax, for the patterns that users write in their states.

import host from "salt:module/regex@1.0.0";
import { checked } from "../error.ts";
import * as utf8 from "../utf8.ts";
import * as lower from "./lower.ts";

/** A match or a group. `start` and `end` count the bytes of the text's UTF-8. */
export type Span = { text: string; start: number; end: number };

/** The first `limit` matches, or all for 0. Each is the whole match and then its groups. */
export function find(pattern: string, text: string, limit = 0): (Span | null)[][] {
  const matches: (Span | null)[][] = checked(() =>
    host.find(lower.text(pattern), lower.text(text), lower.integer(limit)),
  );
  const bytes = utf8.encode(text);
  const withText = (span: Span | null) =>
    span && { ...span, text: utf8.decode(bytes.subarray(span.start, span.end)) };
  return matches.map((spans) => spans.map(withText));
}

/** Replaces the first `limit` matches, or all for 0. The template may hold `\1` and `\g<name>`. */
export function replace(
  pattern: string,
  text: string,
  template: string,
  limit = 0,
): { text: string; count: number } {
  const [replaced, count] = checked(() =>
    host.replace(lower.text(pattern), lower.text(text), lower.text(template), lower.integer(limit)),
  );
  return { text: replaced, count };
}

/** A pattern that matches exactly `text`. */
function escapePattern(text: string): string {
  return host.escape(lower.text(text));
}

export { escapePattern as escape };
