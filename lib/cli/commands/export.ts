import { type Api, at, type Query } from '../api-client.ts';
import { CommandError, DONE, type ExitCode } from '../exit.ts';
import { type PayerOptions, payerQuery } from '../payer.ts';
import { withProgress } from '../progress.ts';
import { save, showSaved } from '../save.ts';
import { connect, type TargetOptions } from '../target.ts';
import { writeAll } from '../terminal.ts';

type FileOptions = TargetOptions & { output?: string };

export function exportMonth(
  options: FileOptions & PayerOptions & { month: string; report?: string },
): Promise<ExitCode> {
  return writeCsv(options, '/billing/export', { month: options.month, report: options.report, ...payerQuery(options) });
}

export function invoiceCsv(id: string, options: FileOptions): Promise<ExitCode> {
  return writeCsv(options, at`/billing/invoices/${id}/csv`, {});
}

async function writeCsv(options: FileOptions, path: string, query: Query): Promise<ExitCode> {
  const { json, output } = options;
  if (json && output === undefined) throw new CommandError('An export is CSV. With --json, give --output FILE.');
  const api = await connect(options);
  if (output === undefined) return writeAll(partsOf(api, path, query)).then(() => DONE);
  await withProgress('parts', undefined, (advance) => save(output, partsOf(api, path, query, advance)));
  return showSaved(options, output);
}

/** A file can be larger than one answer of Lambda's. */
async function* partsOf(
  api: Api,
  path: string,
  query: Query,
  advance?: (parts: number) => void,
): AsyncGenerator<string> {
  for (let part: string | null = 'first'; part !== null; ) {
    const response = await api.request('GET', path, { ...query, part });
    // response.text() would drop the byte-order mark, by which Excel knows UTF-8.
    yield Buffer.from(await response.arrayBuffer()).toString();
    advance?.(1);
    part = response.headers.get('x-next-part');
  }
}
