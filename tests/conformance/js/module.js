export * from "./host.ts";
export * from "./values.ts";
