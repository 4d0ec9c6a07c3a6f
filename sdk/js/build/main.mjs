// node main.mjs TOOLCHAIN SCRATCH, in a module's folder: makes SCRATCH/module.wasm.
// TypeScript checks the source and reads its signatures, esbuild joins it with the SDK and its
// packages, and componentize-qjs snapshots QuickJS with that loaded.

import { cpSync, existsSync, writeFileSync } from "node:fs";
import { SourceMap } from "node:module";
import { join, relative, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { Signatures } from "./signatures.mjs";
import { esbuild, qjs, Refusal, ts } from "./tools.mjs";

/** Each kind's file, its WIT world, and its function in src/exports.ts. */
const KINDS = [
  { stem: "module", world: "execution", adapter: "calls" },
  { stem: "state", world: "state", adapter: "states" },
  { stem: "runner", world: "runner", adapter: "calls" },
  { stem: "proxy", world: "proxy", adapter: "devices" },
  { stem: "resource", world: "resource", adapter: "devices" },
  { stem: "cloud", world: "cloud", adapter: "devices" },
];

/** @typedef {(typeof KINDS)[number] & { file: string }} Entry */

const sdk = fileURLToPath(new URL("..", import.meta.url));
const scratch = process.argv[3];

/** @returns {Entry[]} */
function findEntries() {
  return KINDS.flatMap((kind) => {
    const files = [`${kind.stem}.js`, `${kind.stem}.ts`].filter(existsSync);
    if (files.length > 1) throw new Refusal(`there are both ${files.join(" and ")}; keep one`);
    return files.map((file) => ({ ...kind, file }));
  });
}

/** @param {readonly import("typescript").Diagnostic[]} problems */
function refuseFor(problems) {
  if (!problems.length) return;
  const host = { getCanonicalFileName: String, getCurrentDirectory: process.cwd };
  throw new Refusal(ts.formatDiagnostics(problems, { ...host, getNewLine: () => "\n" }).trim());
}

/** @param {Entry[]} entries */
function typeCheck(entries) {
  const configFile = existsSync("tsconfig.json")
    ? "tsconfig.json"
    : join(sdk, "tsconfig.base.json");
  const config = ts.getParsedCommandLineOfConfigFile(resolve(configFile), undefined, {
    ...ts.sys,
    onUnRecoverableConfigFileDiagnostic: (problem) => refuseFor([problem]),
  });
  refuseFor(config?.errors ?? []);
  const roots = [...entries.map(({ file }) => resolve(file)), join(sdk, "src/quickjs.d.ts")];
  const options = { ...config?.options };
  const host = ts.createCompilerHost(options);
  const program = ts.createProgram([...roots, join(sdk, "src/value.ts")], options, host);
  const isOwn = (/** @type {import("typescript").SourceFile} */ file) =>
    !file.isDeclarationFile &&
    !file.fileName.startsWith(sdk) &&
    !program.isSourceFileFromExternalLibrary(file);
  const own = program.getSourceFiles().filter(isOwn);
  refuseFor(program.getOptionsDiagnostics());
  refuseFor(own.flatMap((file) => program.getSyntacticDiagnostics(file)));
  refuseFor(own.flatMap((file) => program.getSemanticDiagnostics(file)));
  return program;
}

/**
 * The source that exports each kind's interface.
 * @param {Entry[]} entries
 * @param {import("typescript").Program} program
 */
function entrySource(entries, program) {
  const parsed = (/** @type {string} */ path) =>
    /** @type {import("typescript").SourceFile} */ (program.getSourceFile(resolve(path)));
  const reader = new Signatures(program, parsed(join(sdk, "src/value.ts")));
  const parts = entries.map(({ file, world, adapter }) => {
    const signatures =
      adapter === "devices"
        ? reader.ofOperations(parsed(file), world)
        : reader.ofFunctions(parsed(file));
    return `import * as ${world} from "./${file}";
      export const ${world}Functions = sdk.${adapter}(${world}, ${JSON.stringify(signatures)});`;
  });
  return `import * as sdk from ${JSON.stringify(join(sdk, "src/exports.ts"))};
    sdk.setOrigins(saltOrigins());
    ${parts.join("\n")}`;
}

/**
 * One script, which ends with where each of its lines came from.
 * @param {string} contents
 */
function bundle(contents) {
  const { outputFiles } = esbuild.buildSync({
    stdin: { contents, resolveDir: process.cwd() },
    alias: { salt: join(sdk, "src/index.ts") },
    external: ["salt:*"],
    bundle: true,
    format: "esm",
    platform: "neutral",
    mainFields: ["module", "main"],
    target: "es2024",
    outfile: "bundle.js",
    sourcemap: "external",
    logLevel: "silent",
    write: false,
  });
  const [map, code] = outputFiles.map(({ text }) => text);
  const sourceMap = new SourceMap(JSON.parse(map));
  const origins = code.split("\n").map((text, line) => {
    const found = sourceMap.findEntry(line, text.length);
    if (!("originalSource" in found) || found.originalSource.startsWith(relative(".", sdk))) {
      return "";
    }
    return `${found.originalSource}:${found.originalLine + 1}`;
  });
  return {
    origins,
    code: `${code}function saltOrigins() { return ${JSON.stringify(origins)}; }\n`,
  };
}

/**
 * @param {Entry[]} entries
 * @param {{ code: string, origins: string[] }} script
 */
async function componentize(entries, { code, origins }) {
  const witPath = join(scratch, "wit");
  cpSync(join(sdk, "../../wit"), join(witPath, "deps/salt"), { recursive: true });
  const includes = entries.map(({ world }) => `include salt:module/%${world}@1.0.0;`);
  const world = `package salt:built; world module { ${includes.join(" ")} }`;
  writeFileSync(join(witPath, "module.wit"), world);
  const jsPath = join(scratch, "bundle.js");
  writeFileSync(jsPath, code);
  try {
    const options = { witPath, jsSource: code, jsPath, moduleRoot: scratch, sync: true };
    return (await qjs.componentize(options)).component;
  } catch (error) {
    const withoutWasmFrames = String(error).replace(
      /error while executing.*<wasm function \d+>: /s,
      "",
    );
    const reason = withoutWasmFrames.replace(
      /\/bundle\.js:(\d+):\d+/g,
      (_, line) => origins[line - 1] || "the SDK",
    );
    throw new Refusal(
      `${reason.trim()}\nhint: code outside functions runs in the build, where it cannot call the host`,
    );
  }
}

try {
  const entries = findEntries();
  const script = bundle(entrySource(entries, typeCheck(entries)));
  writeFileSync(join(scratch, "module.wasm"), await componentize(entries, script));
} catch (error) {
  const isFromEsbuild = error instanceof Error && "errors" in error;
  if (!(error instanceof Refusal || isFromEsbuild)) throw error;
  console.error(error.message);
  process.exitCode = 1;
}
