// What the runtime has beyond TypeScript's libraries.

// The host's interfaces, which componentize-qjs binds. The files in host/ give them their types.
declare module "salt:module/*";

declare function atob(base64: string): string;
declare function btoa(binary: string): string;

/** Writes to Salt's log; `log` is `info`. */
declare const console: Record<
  "trace" | "debug" | "info" | "log" | "warn" | "error",
  (...parts: unknown[]) => void
>;

interface Uint8Array {
  toBase64(): string;
  toHex(): string;
}

interface Uint8ArrayConstructor {
  fromBase64(text: string): Uint8Array;
  fromHex(text: string): Uint8Array;
}
