import { randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import { open } from 'node:fs/promises';
import { join } from 'node:path';

/** A writer's file, with a second part once it is sealed. Nothing else in the folder is touched. */
const FILE_NAME = /^unsent-\d+-[0-9a-f]+(\.[0-9a-f]+)?\.jsonl$/;
const SEALED = /\.[0-9a-f]+\.jsonl$/;

export function newFileIn(folder: string): string {
  return join(folder, `unsent-${Date.now()}-${randomBytes(6).toString('hex')}.jsonl`);
}

/** By name, which puts a writer's sealed files before the one that it appends to. */
export function filesIn(folder: string): string[] {
  try {
    const names = fs.readdirSync(folder).filter((name) => FILE_NAME.test(name));
    return names.sort().map((name) => join(folder, name));
  } catch {
    // A broken folder must not keep what is in memory from being sent. Writing to it warns.
    return [];
  }
}

/** Renames a file, so that its writer starts another and this one can be sent and removed. */
export function seal(path: string): string {
  if (SEALED.test(path)) return path;
  const sealed = path.replace(/\.jsonl$/, `.${Date.now()}${randomBytes(4).toString('hex')}.jsonl`);
  try {
    fs.renameSync(path, sealed);
  } catch (error) {
    unlessGone(error);
  }
  return sealed;
}

export async function* linesOf(path: string): AsyncGenerator<string> {
  const file = await open(path).catch(unlessGone);
  try {
    yield* file?.readLines() ?? [];
  } finally {
    await file?.close();
  }
}

/** False if the file is gone. */
export function syncFile(path: string): boolean {
  let descriptor: number;
  try {
    descriptor = fs.openSync(path, 'r');
  } catch (error) {
    return unlessGone(error) ?? false;
  }
  try {
    fs.fsyncSync(descriptor);
    return true;
  } finally {
    fs.closeSync(descriptor);
  }
}

/** Another reporter on the folder may get to a file first. */
function unlessGone(error: unknown): undefined {
  if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
}
