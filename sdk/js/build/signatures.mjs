// Reads the names, types, defaults and doc comments of a module's functions from its source.

import { relative } from "node:path";
import { Refusal, ts } from "./tools.mjs";

/** @import * as TS from "typescript" */

const { TypeFlags, SymbolFlags } = ts;
/** A type that holds itself is checked this deep, and no further. */
const SHAPE_DEPTH = 6;

export class Signatures {
  /**
   * @param {TS.Program} program
   * @param {TS.SourceFile} values The SDK's file of value types.
   */
  constructor(program, values) {
    this.checker = program.getTypeChecker();
    const value = this.exportsOf(values).find(([name]) => name === "Value");
    this.valueType = value && this.checker.getDeclaredTypeOfSymbol(value[1]);
  }

  /**
   * Every exported function.
   * @param {TS.SourceFile} file
   */
  ofFunctions(file) {
    const exported = this.exportsOf(file);
    if (exported.some(([name]) => name === "default")) {
      throw refusal(file, "a default export has no name to be called by");
    }
    const functions = exported.flatMap(([name, symbol]) => this.signature(name, symbol));
    if (!functions.length) throw refusal(file, "no function is exported");
    return functions;
  }

  /**
   * The default class's methods that have a name such as "pkg.install", or a cloud's public ones.
   * @param {TS.SourceFile} file
   * @param {string} world
   */
  ofOperations(file, world) {
    const [, driver] = this.exportsOf(file).find(([name]) => name === "default") ?? [];
    if (!driver || !(driver.flags & SymbolFlags.Class)) {
      throw refusal(file, "the default export must be the driver's class");
    }
    const instance = this.checker.getDeclaredTypeOfSymbol(driver);
    const described = (/** @type {(symbol: TS.Symbol) => boolean} */ isOperation) =>
      instance
        .getProperties()
        .filter(isOperation)
        .flatMap((symbol) => this.signature(symbol.name, symbol));
    if (world === "cloud") {
      return described((symbol) => isPublicMethod(symbol) && symbol.name !== "disconnect");
    }
    if (!instance.getProperty("ping")) throw refusal(file, "the driver needs `ping()`");
    if (world === "resource" && !this.checker.getTypeOfSymbol(driver).getProperty("discover")) {
      throw refusal(file, "the driver needs `static discover(settings)`");
    }
    return described(({ name }) => name.includes("."));
  }

  /**
   * @param {TS.SourceFile} file
   * @returns {[string, TS.Symbol][]}
   */
  exportsOf(file) {
    const module = this.checker.getSymbolAtLocation(file);
    return (module ? this.checker.getExportsOfModule(module) : []).map((symbol) => [
      symbol.name,
      symbol.flags & SymbolFlags.Alias ? this.checker.getAliasedSymbol(symbol) : symbol,
    ]);
  }

  /**
   * None if the symbol is no function.
   * @param {string} name
   * @param {TS.Symbol} symbol
   */
  signature(name, symbol) {
    const [signature, overload] = this.checker.getTypeOfSymbol(symbol).getCallSignatures();
    if (!signature) return [];
    const node = signature.getDeclaration();
    if (overload) throw refusal(node, `'${name}' has overloads; use a union type`);
    if (signature.getReturnType().getSymbol()?.name === "Promise") {
      throw refusal(node, `'${name}' cannot be async: every host call returns at once`);
    }
    const parameters = signature.parameters.map((parameter) => this.parameter(parameter));
    const isQuery = symbol.getJsDocTags().some((tag) => tag.name === "query");
    return [{ name, doc: this.doc(symbol), parameters, isQuery }];
  }

  /** @param {TS.Symbol} symbol */
  parameter(symbol) {
    const node = /** @type {TS.ParameterDeclaration} */ (symbol.valueDeclaration);
    if (!ts.isIdentifier(node.name)) {
      throw refusal(node, "a parameter needs a name, so it cannot be destructured");
    }
    const type = this.checker.getTypeOfSymbol(symbol);
    // One underscore marks an unused parameter, or gets round a reserved word.
    const named = { name: symbol.name.replace(/^_(?=[^_])/, ""), doc: this.doc(symbol) };
    if (type.getNonNullableType().getProperty("saltKeywords")) {
      return { ...named, kind: "extra", shape: { is: "any" } };
    }
    if (node.dotDotDotToken) {
      return { ...named, kind: "rest", shape: this.shape(type.getNumberIndexType(), node) };
    }
    const isOptional = node.initializer || this.checker.isOptionalParameter(node);
    return {
      ...named,
      kind: isOptional ? "optional" : "required",
      shape: this.shape(type, node),
      default: node.initializer && this.literal(node.initializer),
    };
  }

  /** @param {TS.Symbol} symbol */
  doc(symbol) {
    const text = ts.displayPartsToString(symbol.getDocumentationComment(this.checker));
    return text.replaceAll("\r\n", "\n").replace(/^- /, "");
  }

  /**
   * The `Shape` of src/shape.ts.
   * @param {TS.Type | undefined} type
   * @param {TS.Node} node
   * @returns {object}
   */
  shape(type, node, depth = 0) {
    const { checker, valueType } = this;
    if (
      !type ||
      depth > SHAPE_DEPTH ||
      (valueType && checker.isTypeAssignableTo(valueType, type))
    ) {
      return { is: "any" };
    }
    const inner = (/** @type {TS.Type | undefined} */ part) => this.shape(part, node, depth + 1);
    if (type.isUnion()) {
      const parts = type.types.filter(({ flags }) => !(flags & TypeFlags.Undefined));
      const options = [
        ...new Set(parts.map((part) => JSON.stringify(this.shape(part, node, depth)))),
      ];
      const shapes = options.map((option) => JSON.parse(option));
      return shapes.length === 1 ? shapes[0] : { is: "union", options: shapes };
    }
    if (type.isStringLiteral() || type.isNumberLiteral())
      return { is: "literal", value: type.value };
    if (type.flags & TypeFlags.Null) return { is: "null" };
    if (type.flags & TypeFlags.String) return { is: "text" };
    if (type.flags & TypeFlags.BooleanLike) return { is: "boolean" };
    if (type.flags & TypeFlags.Number) return { is: "number" };
    if (type.flags & TypeFlags.BigInt) return { is: "bigint" };
    if (type.getProperty("saltInteger")) return { is: "integer" };
    if (checker.isArrayType(type)) return { is: "list", item: inner(type.getNumberIndexType()) };
    const name = type.getSymbol()?.name;
    if (name === "Uint8Array") return { is: "bytes" };
    if (name === "Map" || name === "ReadonlyMap") {
      const [key, item] = checker.getTypeArguments(/** @type {TS.TypeReference} */ (type));
      return { is: "map", key: inner(key), item: inner(item) };
    }
    if (type.getStringIndexType()) return { is: "record", item: inner(type.getStringIndexType()) };
    const properties = type.getProperties();
    if (!properties.length || properties.some(({ flags }) => flags & SymbolFlags.Method)) {
      throw refusal(node, `Salt cannot pass an argument of the type ${checker.typeToString(type)}`);
    }
    const fields = properties.map((field) => ({
      name: field.name,
      optional: Boolean(field.flags & SymbolFlags.Optional),
      shape: inner(checker.getTypeOfSymbol(field)),
    }));
    return { is: "object", fields };
  }

  /**
   * A default's value, if it is plain from the source.
   * @param {TS.Expression} node
   * @returns {unknown}
   */
  literal(node) {
    if (ts.isArrayLiteralExpression(node)) return node.elements.map((item) => this.literal(item));
    const type = this.checker.getTypeAtLocation(node);
    if (type.isStringLiteral() || type.isNumberLiteral()) return type.value;
    return type.flags & TypeFlags.BooleanLiteral
      ? this.checker.typeToString(type) === "true"
      : null;
  }
}

/** @param {TS.Symbol} symbol */
function isPublicMethod({ name, valueDeclaration: node }) {
  if (!node || !ts.isMethodDeclaration(node) || /^[#_]/.test(name)) return false;
  return !(ts.getCombinedModifierFlags(node) & ts.ModifierFlags.NonPublicAccessibilityModifier);
}

/**
 * @param {TS.Node} node
 * @param {string} reason
 */
function refusal(node, reason) {
  const file = node.getSourceFile();
  const line = file.getLineAndCharacterOfPosition(node.getStart()).line + 1;
  const place = relative(".", file.fileName) + (node === file ? "" : `:${line}`);
  return new Refusal(`${place}: ${reason}`);
}
