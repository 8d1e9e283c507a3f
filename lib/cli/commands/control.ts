import type { Job } from '../../core/settlement/job.ts';
import { at } from '../api-client.ts';
import { confirm } from '../confirm.ts';
import { COULD_NOT_RUN, CommandError, DONE, type ExitCode, FOUND_PROBLEMS } from '../exit.ts';
import { connect, type TargetOptions } from '../target.ts';
import { oneLine, remark, show } from '../terminal.ts';

export function pause(ids: string[], options: TargetOptions): Promise<ExitCode> {
  return ask('pause', ids, options);
}

export function resume(ids: string[], options: TargetOptions): Promise<ExitCode> {
  return ask('resume', ids, options);
}

export async function cancel(ids: string[], options: TargetOptions & { yes?: boolean }): Promise<ExitCode> {
  if (!options.yes) await confirm(`${ids.join(', ')} cannot be resumed once cancelled, and the work so far is billed.`);
  return ask('cancel', ids, options);
}

/** One job that is refused does not keep the command from the others. */
async function ask(command: string, ids: string[], options: TargetOptions): Promise<ExitCode> {
  const api = await connect(options);
  const data: Job[] = [];
  for (const id of ids) {
    try {
      data.push(await api.post<Job>(at`/fine_tuning/jobs/${id}/${command}`, {}));
    } catch (error) {
      if (!(error instanceof CommandError)) throw error;
      remark(oneLine(`${id}: ${error.message}`));
    }
  }
  if (data.length === 0) return COULD_NOT_RUN;
  await show(options, { object: 'list', data, has_more: false }, () =>
    data.map(({ id, status }) => `${id}: the platform is asked to ${command} it. It is still ${status}.`).join('\n'),
  );
  return data.length < ids.length ? FOUND_PROBLEMS : DONE;
}
