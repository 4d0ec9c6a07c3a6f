// Salt's values, as JavaScript holds them.

/**
 * A float that has no fraction, such as `1.0`, which a plain number would turn into an integer.
 * It counts as a number in arithmetic, but not for `===`.
 */
export class Float extends Number {
  declare private readonly isFloat: true;
}

/** A value from Salt. An integer that a `number` cannot hold safely is a `bigint`. */
export type Value =
  null | boolean | number | Float | bigint | string | Uint8Array | Value[] | Map<Value, Value>;

/** A value for Salt. `undefined` is null there, and a plain object is a mapping. */
export type Data = Value | undefined | readonly Data[] | Mapping;

/** A plain object puts keys such as `"80"` first; a `Map` keeps its order, and keys of any type. */
export type Mapping = ReadonlyMap<Data, Data> | { readonly [key: string]: Data };

/** A `number` that, as a parameter's type, refuses a fraction. */
export type Integer = number & { readonly saltInteger?: never };

/** A parameter of this type takes the keywords that no other names, like Python's `**kwargs`. */
export interface Keywords extends Map<string, Value> {
  readonly saltKeywords?: never;
}
