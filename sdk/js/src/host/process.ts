// Programs, by argument list: no shell reads it. It must match an entry of `query` or `run`.

import host from "salt:module/processes@1.0.0";
import { checked } from "../error.ts";
import * as utf8 from "../utf8.ts";
import * as lower from "./lower.ts";

export interface Options {
  /** Needs `read`. The default is `/`. */
  directory?: string;
  /** How the environment starts. The default, `fixed`, has a fixed `PATH` and `LC_ALL=C`. */
  environment?: "fixed" | "inherited" | "empty";
  /** Each needs `environment`. */
  variables?: lower.Pairs;
  /** Needs `run_as`. */
  user?: string;
  /** Needs `*` under `run_as`. */
  group?: string;
  umask?: number;
  input?: lower.Content;
  /** Sends standard error to standard output. */
  mergeErrors?: boolean;
  /** Seconds until the program and its children are killed. */
  timeout?: number;
}

export interface Output {
  pid: number;
  /** The exit code, or minus the signal that ended the program. */
  status: number;
  stdout: Uint8Array;
  stderr: Uint8Array;
  timedOut: boolean;
  /** Standard output as text, with U+FFFD for what is not UTF-8. */
  text(): string;
}

function command(argv: readonly string[], options: Options) {
  return {
    argv: argv.map(lower.text),
    directory: lower.optional(options.directory, lower.text),
    environment: lower.choice(options.environment ?? "fixed", ["fixed", "inherited", "empty"]),
    variables: lower.pairs(options.variables ?? []),
    user: lower.optional(options.user, lower.text),
    group: lower.optional(options.group, lower.text),
    umask: lower.optional(options.umask, lower.integer),
    input: lower.bytes(options.input ?? ""),
    mergeErrors: Boolean(options.mergeErrors),
    timeout: lower.optional(options.timeout, lower.number),
  };
}

/** Runs a program to its end. A status other than 0 is no error. */
export function run(argv: readonly string[], options: Options = {}): Output {
  const output = checked(() => host.run(command(argv, options)));
  return { ...output, text: () => utf8.decodeLossy(output.stdout) };
}

/** Starts a program that outlives the job, with no input or output, and gives its process id. */
export function start(argv: readonly string[], options: Options = {}): number {
  return checked(() => host.start(command(argv, options)));
}

/** Where a program is on the fixed `PATH`. */
export function which(program: string): string | null {
  return host.which(lower.text(program));
}

/** Those of the job's environment variables that `environment` names. */
export function variables(): Map<string, string> {
  return new Map(host.variables());
}

/** Sets a variable for the rest of the job, or removes it. Needs `*` under `environment`. */
export function setVariable(name: string, value: string | null): void {
  checked(() => host.setVariable(lower.text(name), lower.optional(value, lower.text)));
}
