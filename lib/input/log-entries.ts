import { MAX_MESSAGE_BYTES } from './message.ts';

/** The text of one value in a log and the line that it starts on, or why there is no value there. */
export type LogEntry = { line: number } & ({ text: string; reason?: undefined } | { text?: undefined; reason: string });

const TOO_LONG = 'The event is over 1 MB long, and the limit is 64 KB.';
const UNCLOSED = 'The list that starts here is never closed. Is the file cut short?';
/** A list, or an object whose first line is its brace alone, under any remarks. Anything else is JSON Lines. */
const SPANS_LINES = /^(?:\s*(?:#|\/\/|```).*\n)*\s*(\[\s*(?:[{\]]|$)|\{[ \t]*\n)/;
/** A first line that is a whole list, with more below it: queue messages, one to a line. */
const LIST_ON_EACH_LINE = /^\s*\[.*\][ \t]*\n\s*[^\s\],]/;
const ENOUGH_TO_TELL = 4096;

/**
 * Cuts a log into its values without holding more than one: JSON Lines, a JSON array, or indented objects one after
 * another. Parsing is left to the caller, so that a broken value costs only itself.
 */
export async function* logEntries(parts: AsyncIterable<string>): AsyncGenerator<LogEntry[]> {
  let cutter: Cutter | undefined;
  let head = '';
  for await (const part of withPlainNewlines(parts)) {
    head += part;
    const isInFirstLine = (): boolean => head.length <= MAX_MESSAGE_BYTES && !head.trim().includes('\n');
    if (!cutter && (head.length < ENOUGH_TO_TELL || isInFirstLine())) continue;
    cutter ??= cutterFor(head);
    yield cutter.cut(head);
    head = '';
  }
  cutter ??= cutterFor(head);
  yield [...cutter.cut(head), ...cutter.finish()];
}

async function* withPlainNewlines(parts: AsyncIterable<string>): AsyncGenerator<string> {
  let heldBack = '';
  for await (const part of parts) {
    const text = heldBack + part;
    // The next part may start with this one's line feed.
    heldBack = text.endsWith('\r') ? '\r' : '';
    yield (heldBack ? text.slice(0, -1) : text).replace(/\r\n?/g, '\n');
  }
}

function cutterFor(head: string): Cutter {
  const spansLines = SPANS_LINES.test(head) && !LIST_ON_EACH_LINE.test(head);
  return spansLines || head.trim() === '' ? new BracketCutter() : new LineCutter();
}

abstract class Cutter {
  protected line = 1;
  /** What earlier parts held of the value under way. Null once that is past the limit. */
  private begun: string | null = '';

  abstract cut(part: string): LogEntry[];
  abstract finish(): LogEntry[];

  protected carry(text: string): void {
    this.begun = this.begun === null || this.begun.length + text.length > MAX_MESSAGE_BYTES ? null : this.begun + text;
  }

  protected end(rest: string, line: number, entries: LogEntry[]): LogEntry[] {
    this.carry(rest);
    const trimmed = this.begun?.trim();
    // Lines that were copied out of a list keep their commas.
    const text = trimmed?.endsWith('},') ? trimmed.slice(0, -1) : trimmed;
    this.begun = '';
    if (text !== '') entries.push(text === undefined ? { line, reason: TOO_LONG } : { line, text });
    return entries;
  }
}

class LineCutter extends Cutter {
  cut(part: string): LogEntry[] {
    const entries: LogEntry[] = [];
    const lines = part.split('\n');
    const rest = lines.pop() ?? '';
    for (const text of lines) this.end(text, this.line++, entries);
    this.carry(rest);
    return entries;
  }

  finish(): LogEntry[] {
    return this.end('', this.line, []);
  }
}

const NEWLINE = 0x0a;
const SPACE = 0x20;
const QUOTE = 0x22;
const COMMA = 0x2c;
const OPEN_LIST = 0x5b;
const BACKSLASH = 0x5c;
const CLOSE_LIST = 0x5d;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;

/** Gives the members of outermost lists, and objects that stand outside any list. */
class BracketCutter extends Cutter {
  /** Where the outermost list and the value under way began. 0 while there is none. */
  private listLine = 0;
  private valueLine = 0;
  private depth = 0;
  private inString = false;
  private isEscaped = false;

  cut(part: string): LogEntry[] {
    const entries: LogEntry[] = [];
    let start = 0;
    for (let i = 0; i < part.length; i++) {
      const code = part.charCodeAt(i);
      if (code === NEWLINE) this.line++;
      if (this.valueLine === 0) {
        if (this.isBetweenValues(code)) continue;
        this.valueLine = this.line;
        start = i;
      }
      const end = this.endOfValue(code, i);
      if (end === undefined) continue;
      this.end(part.slice(start, end), this.valueLine, entries);
      this.valueLine = 0;
      if (end === i && code === CLOSE_LIST) this.listLine = 0;
    }
    if (this.valueLine > 0) this.carry(part.slice(start));
    return entries;
  }

  finish(): LogEntry[] {
    if (this.valueLine > 0 && this.depth > 0) {
      return [
        { line: this.valueLine, reason: 'The event that starts here is never closed, so nothing after it was read.' },
      ];
    }
    const entries = this.end('', this.valueLine, []);
    return this.listLine > 0 ? [...entries, { line: this.listLine, reason: UNCLOSED }] : entries;
  }

  private isBetweenValues(code: number): boolean {
    if (code === OPEN_LIST && this.listLine === 0) this.listLine = this.line;
    else if (code === CLOSE_LIST && this.listLine > 0) this.listLine = 0;
    else return code <= SPACE || code === COMMA;
    return true;
  }

  /** Where the value under way ends, if the character at `index` ends it. */
  private endOfValue(code: number, index: number): number | undefined {
    // No string spans lines, so a missing quote spoils one line and no more.
    if (this.inString && code !== NEWLINE) {
      this.inString = this.isEscaped || code !== QUOTE;
      this.isEscaped = !this.isEscaped && code === BACKSLASH;
      return undefined;
    }
    this.inString = code === QUOTE;
    this.isEscaped = false;
    if (code === OPEN_OBJECT || code === OPEN_LIST) this.depth++;
    else if (this.depth > 0) {
      if ((code === CLOSE_OBJECT || code === CLOSE_LIST) && --this.depth === 0) return index + 1;
    } else if (code === NEWLINE || (this.listLine > 0 && (code === COMMA || code === CLOSE_LIST))) return index;
    return undefined;
  }
}
