// Time, randomness and hashes.

import host from "salt:module/system@1.0.0";
import { checked } from "../error.ts";
import { bytes, type Content, integer, number, text } from "./lower.ts";

/** Seconds since 1970. */
export function now(): number {
  return host.now();
}

/** Formats a time as C's `strftime` does, in the machine's time zone or in UTC. */
export function formatTime(time: number, format: string, { utc = false } = {}): string {
  return checked(() => host.formatTime(number(time), text(format), Boolean(utc)));
}

export function sleep(seconds: number): void {
  checked(() => host.sleep(number(seconds)));
}

/** Fit for secrets. */
export function randomBytes(count: number): Uint8Array {
  return host.randomBytes(integer(count, 0, 65535));
}

/** Lower-case hexadecimal of `md5`, `sha1`, `sha224`, `sha256`, `sha384` or `sha512`. */
export function digest(algorithm: string, content: Content): string {
  return checked(() => host.digest(text(algorithm), bytes(content)));
}
