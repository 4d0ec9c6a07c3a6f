// The SDK for Saltern modules in JavaScript and TypeScript: `import { fs } from "salt"`.

export type { Device, Driver } from "./device.ts";
export { type ErrorKind, SaltError } from "./error.ts";
export * as accounts from "./host/accounts.ts";
export * as fs from "./host/fs.ts";
export * as http from "./host/http.ts";
export * as job from "./host/job.ts";
export * as log from "./host/log.ts";
export * as net from "./host/net.ts";
export * as process from "./host/process.ts";
export type { Reader } from "./host/reader.ts";
export * as regex from "./host/regex.ts";
export * as sources from "./host/sources.ts";
export * as system from "./host/system.ts";
export * as watch from "./host/watch.ts";
export { type Change, change, failed, Outcome, Reply, unchanged, type Verdict } from "./outcome.ts";
export * as utf8 from "./utf8.ts";
export {
  type Data,
  Float,
  type Integer,
  type Keywords,
  type Mapping,
  type Value,
} from "./value.ts";
