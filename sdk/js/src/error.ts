// Errors, as they cross between the host and a module.

export type ErrorKind =
  | "no-such-function"
  | "invalid-arguments"
  | "denied"
  | "not-found"
  | "already-exists"
  | "timed-out"
  | "failed";

/**
 * What a host call throws, and what to throw for a failure that you expect: the user sees its
 * message alone. Any other exception is shown with its traceback.
 */
export class SaltError extends Error {
  override name = "SaltError";

  constructor(
    message: string,
    readonly kind: ErrorKind = "failed",
  ) {
    super(message);
  }
}

/** Makes a host call that can fail. */
export function checked<T>(call: () => T): T {
  try {
    return call();
  } catch (error) {
    const { payload } = error as { payload?: { kind: ErrorKind; message: string } };
    throw payload ? new SaltError(payload.message, payload.kind) : error;
  }
}
