import * as fs from 'node:fs';
import { resolve } from 'node:path';
import { MINUTE_MS } from '../core/time.ts';
import { filesIn, linesOf, newFileIn, seal, syncFile } from './spill-files.ts';
import { causeOf, type Warn } from './warnings.ts';

const MOST_BYTES_IN_MEMORY = 8 * 1024 * 1024;

/** Resolves once billing has all the lines. */
export type Deliver = (lines: AsyncIterable<string> | Iterable<string>) => Promise<void>;

/**
 * The events that billing does not have yet, as JSON Lines in a folder. Each is written before it is sent, so that
 * `kill -9` loses none. Reporters may share a folder, and any of them sends any file: an event sent twice changes
 * nothing, so nobody needs a lock or has to know whether a file's writer is alive.
 */
export class Spill {
  readonly #folder: string;
  readonly #warn: Warn;
  #ownFile: string;
  /** What the disk would not take. */
  #inMemory: string[] = [];
  #bytesInMemory = 0;
  /** When each file last could not be sent or removed. It is passed over for a minute, to hold back no other. */
  readonly #troubledAt = new Map<string, number>();

  constructor(folder: string, warn: Warn) {
    this.#folder = resolve(folder);
    this.#warn = warn;
    this.#ownFile = newFileIn(this.#folder);
    fs.mkdirSync(this.#folder, { recursive: true });
    fs.accessSync(this.#folder, fs.constants.R_OK | fs.constants.W_OK);
  }

  append(line: string): void {
    if (this.#inMemory.length > 0 || !this.#write([line])) this.#keepInMemory(line);
  }

  /** Forces all that waits onto the disk. */
  sync(): void {
    if (this.#inMemory.length > 0 && this.#write(this.#inMemory)) this.#forget(this.#inMemory);
    try {
      // A file that is gone was sent, or sealed under another name.
      while (!filesIn(this.#folder).every(syncFile));
      syncFile(this.#folder);
    } catch (error) {
      this.#warn(`Cannot force ${this.#folder} onto its disk (${causeOf(error)}).`);
    }
  }

  hasDeliveries(): boolean {
    return this.#inMemory.length > 0 || this.#untroubledFiles().length > 0;
  }

  isEmpty(): boolean {
    return this.#inMemory.length === 0 && filesIn(this.#folder).length === 0;
  }

  /** Delivers all that waits now, in the order in which each reporter wrote it. Rejects only with `signal`. */
  async sendAll(deliver: Deliver, signal: AbortSignal): Promise<void> {
    for (let path of this.#untroubledFiles()) {
      try {
        path = seal(path);
        await deliver(this.#wholeLines(path));
        fs.rmSync(path, { force: true });
        this.#troubledAt.delete(path);
      } catch (error) {
        signal.throwIfAborted();
        if (!this.#troubledAt.has(path)) this.#warn(`Cannot send and remove ${path} (${causeOf(error)}).`);
        this.#troubledAt.set(path, performance.now());
      }
    }
    const lines = [...this.#inMemory];
    await deliver(lines).catch(() => {
      signal.throwIfAborted();
      for (const line of lines) this.#giveUp(line);
    });
    this.#forget(lines);
  }

  /** Leaves what waits for someone else to send, and says where it is. */
  leave(): string[] {
    this.sync();
    for (const line of this.#inMemory) this.#giveUp(line);
    this.#forget(this.#inMemory);
    const files = filesIn(this.#folder);
    const cure = 'The next reporter on that folder sends them, and so does "rft-billing send FILE"';
    if (files.length > 0) this.#warn(`Events are left unsent in ${files.join(', ')}. ${cure}.`);
    return files;
  }

  #write(lines: readonly string[]): boolean {
    const path = this.#ownFile;
    try {
      // If the file was sealed meanwhile, its sender may have missed these lines.
      do {
        if (!fs.existsSync(this.#folder)) fs.mkdirSync(this.#folder, { recursive: true });
        fs.appendFileSync(path, `${lines.join('\n')}\n`);
      } while (!fs.existsSync(path));
      return true;
    } catch (error) {
      if (this.#inMemory.length === 0) this.#warn(`Cannot write ${path} (${causeOf(error)}). Events wait in memory.`);
      // The file may now end in half a line, which would spoil the next.
      this.#ownFile = newFileIn(this.#folder);
      return false;
    }
  }

  #keepInMemory(line: string): void {
    const bytes = Buffer.byteLength(line);
    if (this.#bytesInMemory + bytes > MOST_BYTES_IN_MEMORY) {
      this.#giveUp(line);
      return;
    }
    this.#inMemory.push(line);
    this.#bytesInMemory += bytes;
  }

  #forget(lines: readonly string[]): void {
    const gone = new Set(lines);
    this.#inMemory = this.#inMemory.filter((line) => !gone.has(line));
    this.#bytesInMemory = Buffer.byteLength(this.#inMemory.join(''));
  }

  #giveUp(line: string): void {
    this.#warn(`Neither billing nor the disk takes this event. Send it yourself: ${line}`);
  }

  #untroubledFiles(): string[] {
    const longAgo = performance.now() - MINUTE_MS;
    return filesIn(this.#folder).filter((path) => (this.#troubledAt.get(path) ?? longAgo) <= longAgo);
  }

  async *#wholeLines(path: string): AsyncGenerator<string> {
    for await (const line of linesOf(path)) {
      if (isJson(line)) yield line;
      else if (line) this.#warn(`Skipped a line of ${path} that was only half written: ${line}`);
    }
  }
}

function isJson(line: string): boolean {
  try {
    JSON.parse(line);
    return true;
  } catch {
    return false;
  }
}
