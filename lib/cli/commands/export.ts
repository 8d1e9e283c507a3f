import { rename, rm, stat, writeFile } from 'node:fs/promises';
import { counted } from '../../core/wording.ts';
import type { Api, Query } from '../api-client.ts';
import { doubtMonth } from '../doubts.ts';
import { CommandError, DONE, type ExitCode } from '../exit.ts';
import { withProgress } from '../progress.ts';
import { connect, type TargetOptions } from '../target.ts';
import { oneLine, show, writeAll } from '../terminal.ts';

interface ExportOptions extends TargetOptions {
  month: string;
  project?: string;
  report?: string;
  output?: string;
}

export async function exportMonth(options: ExportOptions): Promise<ExitCode> {
  const { month, project, report, output } = options;
  if (options.json && output === undefined)
    throw new CommandError('An export is CSV. With --json, give --output FILE.');
  const api = await connect(options);
  const query = { month, project_id: project, report };
  if (output === undefined) await writeAll(partsOf(api, query));
  else {
    await withProgress('parts', undefined, (advance) => save(output, partsOf(api, query, advance)));
    const { size } = await stat(output);
    await show(options, { file: output, bytes: size }, () => oneLine(`Wrote ${counted(size, 'byte')} to ${output}.`));
  }
  if (report !== 'credits') await doubtMonth(api, month, project);
  return DONE;
}

/** A month can be larger than one answer of Lambda's. */
async function* partsOf(api: Api, query: Query, advance?: (parts: number) => void): AsyncGenerator<string> {
  for (let part: string | null = 'first'; part !== null; ) {
    const response = await api.request('GET', '/billing/export', { ...query, part });
    // response.text() would drop the byte-order mark, by which Excel knows UTF-8.
    yield Buffer.from(await response.arrayBuffer()).toString();
    advance?.(1);
    part = response.headers.get('x-next-part');
  }
}

/** Half an export would open as well as a whole one, and add up to less. */
async function save(path: string, parts: AsyncIterable<string>): Promise<void> {
  const existing = await stat(path).catch(() => undefined);
  // A device or a pipe is written to, never replaced.
  const draft = existing && !existing.isFile() ? path : `${path}.${process.pid}.part`;
  try {
    await writeFile(draft, parts, { mode: existing?.mode });
    if (draft !== path) await rename(draft, path);
  } catch (error) {
    if (draft !== path) await rm(draft, { force: true });
    const { syscall, code } = error as NodeJS.ErrnoException;
    throw syscall ? new CommandError(`${path} cannot be written (${code}).`) : error;
  }
}
