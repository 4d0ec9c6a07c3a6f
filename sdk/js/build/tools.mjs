// The toolchain's packages, from the folder that salt-extend installed them in.

import { createRequire } from "node:module";
import { join } from "node:path";

const require = createRequire(join(process.argv[2], "package.json"));

/** @type {typeof import("typescript")} */
export const ts = require("typescript");
/** @type {typeof import("esbuild")} */
export const esbuild = require("esbuild");
/** @type {typeof import("componentize-qjs")} */
export const qjs = require("componentize-qjs");

/** A fault in the project, shown without a stack. */
export class Refusal extends Error {}
