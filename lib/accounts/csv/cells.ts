import { stringify } from 'csv-stringify/sync';
import { SECOND_MS } from '../../core/time.ts';

/** Each column's heading, and its cell for a row. */
export type Columns<Row> = Record<string, (row: Row) => string | number | undefined>;

/** What a spreadsheet would run as a formula. */
const FORMULA = /^\s*[=+\-@＝＋－＠]|^[\t\r]/;
/** What it would turn into a number, a date, a time or a truth value, and show otherwise than it was written. */
const CONVERTED = /^(?![1-9]\d{0,10}$)(?:[\d.,:/ ()\p{Sc}-]+(?:%|[ap]m)?|[\d.]+e[+-]?\d+|true|false)$/iu;
/** The same for a date with its month in words, such as the purchase order `MAR-26`. */
const NAMED_DATE =
  /^(?=.*\d)[\d./ -]*(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|(?:nov|dec)(?:ember)?)[\d.,/ -]*$/i;

/** A cell of someone's text. Amounts must not pass through here: a negative one would stop being a number. */
export function text(value: string | null): string {
  if (value === null) return '';
  return [FORMULA, CONVERTED, NAMED_DATE].some((pattern) => pattern.test(value)) ? `'${value}` : value;
}

/** UTC, in the form that spreadsheets read as a date and time. */
export function dateTime(unixSeconds: number): string {
  return new Date(unixSeconds * SECOND_MS).toISOString().slice(0, 19).replace('T', ' ');
}

// With a record delimiter of its own, the library quotes a lone line feed only if asked to.
const LAYOUT = { record_delimiter: 'windows', quoted_match: /[\r\n]/ } as const;

/** The byte-order mark is what makes Excel read UTF-8. */
export function headingRow<Row>(columns: Columns<Row>): string {
  return stringify([Object.keys(columns)], { ...LAYOUT, bom: true });
}

export function csvRows<Row>(columns: Columns<Row>, rows: readonly Row[]): string {
  const cells = Object.values(columns);
  return stringify(
    rows.map((row) => cells.map((cell) => cell(row))),
    LAYOUT,
  );
}
