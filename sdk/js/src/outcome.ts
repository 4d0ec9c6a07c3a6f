// What functions answer.

import job from "salt:module/job@1.0.0";
import type { Data, Mapping } from "./value.ts";

/** A value with a return code, for a failure that still has something to show. */
export class Reply<T extends Data = Data> {
  constructor(
    readonly value: T,
    readonly retcode = 0,
  ) {}
}

/** `pending` means that something would change, but this is a dry run. */
export type Verdict = "succeeded" | "failed" | "pending";

/** What a state did. An exception fails the state too, and is its comment. */
export class Outcome<T extends Mapping = Mapping> {
  constructor(
    public verdict: Verdict,
    public comment: string,
    public changes = new Map() as Mapping as T,
    /** Further keys of the state's return, such as `warnings`. */
    public extra = new Map() as Mapping as T,
  ) {}
}

/** All was already as described. */
export function unchanged(comment: string): Outcome {
  return new Outcome("succeeded", comment);
}

export function failed(comment: string): Outcome {
  return new Outcome("failed", comment);
}

/** A change that a state has found to be needed. */
export interface Change {
  changes: Mapping;
  /** The comment of a dry run. */
  would: string;
  /** The comment of a real run. */
  did: string;
  /** Makes the change. It may edit the outcome, with what is known only afterwards. */
  apply(outcome: Outcome): void;
}

/** Makes a change or, in a dry run, reports it. */
export function change({ changes, would, did, apply }: Change): Outcome {
  if (job.isDryRun()) return new Outcome("pending", would, changes);
  const outcome = new Outcome("succeeded", did, changes);
  finished(apply(outcome));
  return outcome;
}

/** Refuses a promise: nothing would ever run the rest of its work. */
export function finished<T>(result: T): T {
  if (result instanceof Promise) throw new TypeError("a module's functions cannot be async");
  return result;
}
