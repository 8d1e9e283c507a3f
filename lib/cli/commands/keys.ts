import type * as z from 'zod';
import type { keySchema } from '../../keys/routes.ts';
import { at } from '../api-client.ts';
import { CommandError, DONE, type ExitCode } from '../exit.ts';
import { moment, table } from '../format.ts';
import { showList } from '../listing.ts';
import { apiOf, connect, type TargetOptions, targetOf } from '../target.ts';
import { remark, show } from '../terminal.ts';

type Key = z.output<typeof keySchema>;

interface NewKeyOptions extends TargetOptions {
  project?: string;
  operator?: boolean;
  name?: string;
}

/** Standard output holds the key alone, so that a script can capture it. */
export async function createKey(options: NewKeyOptions): Promise<ExitCode> {
  const { project, operator, name } = options;
  if (project === undefined && !operator) throw new CommandError('Say whose key it is: --project ID, or --operator.');
  const target = await targetOf(options);
  const made =
    operator && target.key === undefined && target.table_name
      ? await (await import('../aws/first-key.ts')).createFirstKey(target.table_name, name)
      : await apiOf(target).post<Key & { key: string }>('/billing/keys', { project_id: project, operator, name });
  if (!options.json) remark(`Made ${made.id} for ${ownerOf(made)}. Keep it now: it is not shown again.`);
  await show(options, made, () => made.key);
  return DONE;
}

export async function listKeys(options: TargetOptions): Promise<ExitCode> {
  return showList(options, await (await connect(options)).list<Key>('/billing/keys'), 'keys', (keys) =>
    table('lllll', [
      ['Key', 'For', 'Name', 'Made', 'Revoked'],
      ...keys.map((key) => [key.id, ownerOf(key), key.name ?? '', moment(key.created_at), moment(key.revoked_at)]),
    ]),
  );
}

export async function revokeKey(id: string, options: TargetOptions): Promise<ExitCode> {
  // A path ends up in access logs.
  if (id.startsWith('rft_')) throw new CommandError('That is the key itself. Give its id, as "keys list" shows it.');
  const response = await (await connect(options)).request('DELETE', at`/billing/keys/${id}`);
  const key = (await response.json()) as Key;
  await show(options, key, () => `Revoked ${key.id}, which was for ${ownerOf(key)}.`);
  return DONE;
}

function ownerOf({ project_id }: Key): string {
  return project_id === null ? 'an operator' : `project ${project_id}`;
}
