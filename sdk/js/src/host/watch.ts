// What happens to files. A path needs `read` or `write`.

import host from "salt:module/watches@1.0.0";
import { checked } from "../error.ts";
import { choice, number, text } from "./lower.ts";

const KINDS = [
  "accessed",
  "attributes",
  "opened",
  "modified",
  "closed-after-writing",
  "closed-without-writing",
  "created",
  "deleted",
  "moved-from",
  "moved-to",
  "deleted-itself",
  "moved-itself",
  "overflow",
] as const;

export type ChangeKind = (typeof KINDS)[number];

/** `path` is the watched path as it was given, or an entry of it. */
export type Change = { kind: ChangeKind; path: string; isDirectory: boolean };

/** Gathers changes until `using` closes it, also between calls. */
export class Watcher {
  readonly #handle = checked(() => host.newWatcher());

  /** Watches a file, or a directory and its entries. */
  add(path: string, kinds: readonly ChangeKind[]): void {
    const chosen = kinds.map((kind) => choice(kind, [...KINDS]));
    checked(() => this.#handle.add(text(path), chosen));
  }

  /** Some of the changes, oldest first. With none, it waits up to `timeout` seconds. */
  take(timeout = 0): Change[] {
    return checked(() => this.#handle.take(number(timeout)));
  }

  [Symbol.dispose](): void {
    this.#handle[Symbol.dispose]();
  }
}
