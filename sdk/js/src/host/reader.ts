// Content too large to pass in one piece.

import { checked } from "../error.ts";
import * as utf8 from "../utf8.ts";
import * as lower from "./lower.ts";

const CHUNK = 1 << 20;

interface Handle extends Disposable {
  read(limit: number): Uint8Array;
  digest(algorithm: string): string;
}

/**
 * A file, a `salt://` source or an HTTP body, read once from start to end. Taking all that is left
 * closes it, and so does `using`.
 */
export class Reader {
  constructor(readonly handle: Handle) {}

  /** Up to `limit` bytes. None at all is the end. */
  read(limit = CHUNK): Uint8Array {
    return checked(() => this.handle.read(lower.integer(limit)));
  }

  *[Symbol.iterator](): Generator<Uint8Array> {
    using _closed = this.handle;
    for (let chunk = this.read(); chunk.length; chunk = this.read()) yield chunk;
  }

  /** All that is left. */
  bytes(): Uint8Array {
    const chunks = [...this];
    const whole = new Uint8Array(chunks.reduce((size, chunk) => size + chunk.length, 0));
    let at = 0;
    for (const chunk of chunks) {
      whole.set(chunk, at);
      at += chunk.length;
    }
    return whole;
  }

  text(): string {
    return utf8.decode(this.bytes());
  }

  /** The hash of all that is left, as `system.digest` gives it. */
  digest(algorithm: string): string {
    using handle = this.handle;
    return checked(() => handle.digest(lower.text(algorithm)));
  }

  [Symbol.dispose](): void {
    this.handle[Symbol.dispose]();
  }
}
