// UTF-8, for which QuickJS has no `TextEncoder`. The detours keep every loop in native code.

import { SaltError } from "./error.ts";

const SEQUENCE = /%[CD].%[89AB].|%E.(?:%[89AB].){2}|%F.(?:%[89AB].){3}|%../g;

export function encode(text: string): Uint8Array {
  return Uint8Array.fromBase64(btoa(unescape(encodeURIComponent(text.toWellFormed()))));
}

/** Fails unless the bytes are UTF-8. */
export function decode(bytes: Uint8Array): string {
  const text = unescaped(escaped(bytes));
  if (text === null) throw new SaltError("the bytes are not UTF-8 text");
  return text;
}

/** Puts U+FFFD for what is not UTF-8. */
export function decodeLossy(bytes: Uint8Array): string {
  const all = escaped(bytes);
  return unescaped(all) ?? all.replace(SEQUENCE, (sequence) => unescaped(sequence) ?? "\ufffd");
}

function escaped(bytes: Uint8Array): string {
  return escape(atob(bytes.toBase64()));
}

function unescaped(text: string): string | null {
  try {
    return decodeURIComponent(text);
  } catch (error) {
    if (error instanceof URIError) return null;
    throw error;
  }
}
