import { DONE, type ExitCode } from './exit.ts';

/** Control characters, and the marks that reorder the text around them. */
const UNPRINTABLE = /[\p{Cc}\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/gu;
const UNPRINTABLE_BUT_LAYOUT = new RegExp(`${UNPRINTABLE.source}(?<![\\t\\n]|\\r(?=\\n))`, 'gu');
const WRITE_AT_LENGTH = 64 * 1024;

/** As JSON would write it, so that JSON stays the same JSON. */
function escaped(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** Someone else's text, unable to start a line of its own or to command the terminal. */
export function oneLine(text: string): string {
  return text.replace(UNPRINTABLE, escaped);
}

function harmless(text: string): string {
  return text.replace(UNPRINTABLE_BUT_LAYOUT, escaped);
}

/** Writes to standard output, at the pace of its reader. Says false once the reader has gone, as `head` does. */
function write(text: string): Promise<boolean> {
  return new Promise((resolve, reject) => {
    process.stdout.write(harmless(text), (error?: NodeJS.ErrnoException | null) => {
      if (!error || error.code === 'EPIPE' || error.code === 'ERR_STREAM_DESTROYED') resolve(!error);
      else reject(error);
    });
  });
}

/** For output too long to hold at once. */
export async function writeAll(parts: Iterable<string> | AsyncIterable<string>): Promise<void> {
  let gathered = '';
  for await (const part of parts) {
    gathered += part;
    if (gathered.length < WRITE_AT_LENGTH) continue;
    if (!(await write(gathered))) return;
    gathered = '';
  }
  await write(gathered);
}

export function print(text: string): Promise<boolean> {
  return write(`${text}\n`);
}

/** Prints a result: as it is for a program, or in words for a person. */
export function show(options: { json?: boolean }, result: unknown, inWords: () => string): Promise<ExitCode> {
  return print(options.json ? JSON.stringify(result) : inWords()).then(() => DONE);
}

/** For all that is not the command's result. */
export function remark(text: string): void {
  process.stderr.write(`${harmless(text)}\n`);
}
