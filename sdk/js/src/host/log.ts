// The minion's or master's log.

import host from "salt:module/log@1.0.0";
import { show } from "../traceback.ts";

function at(level: string): (...parts: unknown[]) => void {
  return (...parts) => host.write(level, parts.map(show).join(" ").toWellFormed());
}

export const trace = at("trace");
export const debug = at("debug");
export const info = at("info");
export const warning = at("warning");
export const error = at("error");
