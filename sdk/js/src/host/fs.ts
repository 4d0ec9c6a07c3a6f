// The machine's files. Paths are absolute. Looking needs `read`, and changing needs `write`.

import host from "salt:module/files@1.0.0";
import { checked, SaltError } from "../error.ts";
import * as utf8 from "../utf8.ts";
import { bytes, type Content, integer, number, optional, text } from "./lower.ts";
import { Reader } from "./reader.ts";

export type Kind =
  "file" | "directory" | "symlink" | "block-device" | "character-device" | "fifo" | "socket";

/** Times are in seconds since 1970. */
export type Metadata = {
  kind: Kind;
  size: bigint;
  /** The permission bits, as in `0o4755`. */
  mode: number;
  uid: number;
  gid: number;
  accessed: number;
  modified: number;
  changed: number;
  device: bigint;
  inode: bigint;
  links: bigint;
};

/** `target` is where a link points, as written. */
export type Entry = { name: string; kind: Kind; target: string | null };

export type Usage = Record<
  "totalBytes" | "freeBytes" | "availableBytes" | "totalInodes" | "freeInodes",
  bigint
>;

/** What is left out stays as it is, or gets the system's default on something new. */
export type Attributes = { mode?: number; uid?: number; gid?: number };

/** Whether a link at the end of the path is followed. By default it is. */
export type Follow = { follow?: boolean };

function attributes({ mode, uid, gid }: Attributes) {
  return {
    mode: optional(mode, integer),
    uid: optional(uid, integer),
    gid: optional(gid, integer),
  };
}

function follows({ follow = true }: Follow): boolean {
  return Boolean(follow);
}

/** Null if nothing is there. */
export function stat(path: string, options: Follow = {}): Metadata | null {
  return checked(() => host.stat(text(path), follows(options)));
}

export function read(path: string): Uint8Array {
  return checked(() => host.read(text(path)));
}

export function readText(path: string): string {
  return utf8.decode(read(path));
}

export function readTextIfExists(path: string): string | null {
  try {
    return readText(path);
  } catch (error) {
    if (error instanceof SaltError && error.kind === "not-found") return null;
    throw error;
  }
}

export function open(path: string): Reader {
  return new Reader(checked(() => host.open(text(path))));
}

/** Sorted by name. */
export function listDirectory(path: string): Entry[] {
  return checked(() => host.listDirectory(text(path)));
}

export function readLink(path: string): string {
  return checked(() => host.readLink(text(path)));
}

/** The path with every link followed. Its end need not exist. */
export function realPath(path: string): string {
  return checked(() => host.realPath(text(path)));
}

export function fileSystemUsage(path: string): Usage {
  return checked(() => host.fileSystemUsage(text(path)));
}

/** Replaces a file in one step. Of a list, the parts are written one after another. */
export function write(
  path: string,
  content: Content | Reader | Iterable<Content | Reader>,
  options: Attributes & Follow = {},
): void {
  const isOnePart =
    typeof content === "string" || content instanceof Uint8Array || content instanceof Reader;
  using file = checked(() => host.replace(text(path), follows(options), attributes(options)));
  for (const part of isOnePart ? [content] : content) {
    checked(() => (part instanceof Reader ? file.copyFrom(part.handle) : file.write(bytes(part))));
  }
  checked(() => host.Replacement.commit(file));
}

/** Writes into a file where it lies, for logs and for `/proc` and `/sys`. */
export function writeInPlace(path: string, content: Content, { append = false } = {}): void {
  checked(() => host.writeInPlace(text(path), bytes(content), Boolean(append)));
}

/** Fails if something is there, or the parent is not. */
export function createDirectory(path: string, options: Attributes = {}): void {
  checked(() => host.createDirectory(text(path), attributes(options)));
}

/** Makes a link at `path` in one step, in place of any file or link there. */
export function createSymlink(path: string, target: string): void {
  checked(() => host.createSymlink(text(path), text(target)));
}

export function createHardLink(path: string, target: string): void {
  checked(() => host.createHardLink(text(path), text(target)));
}

/** Within one file system. */
export function rename(path: string, newPath: string): void {
  checked(() => host.rename(text(path), text(newPath)));
}

/** Removes a file, a link or an empty directory. */
export function remove(path: string): void {
  checked(() => host.remove(text(path)));
}

/** Removes anything, with all below it. It follows no link. */
export function removeTree(path: string): void {
  checked(() => host.removeTree(text(path)));
}

export function setAttributes(path: string, options: Attributes & Follow): void {
  checked(() => host.setAttributes(text(path), follows(options), attributes(options)));
}

export function setTimes(path: string, accessed: number, modified: number): void {
  checked(() => host.setTimes(text(path), number(accessed), number(modified)));
}

/** A directory that lasts between jobs and belongs to this module. Needs `$cache` under `write`. */
export function cacheDirectory(): string {
  return checked(() => host.cacheDirectory());
}
