import { moneyText } from '../../core/wording.ts';
import type { CreditList } from '../../credits/routes.ts';
import type { Credit, CreditEntry } from '../../credits/schemas.ts';
import { at } from '../api-client.ts';
import { doubtProject } from '../doubts.ts';
import { DONE, type ExitCode } from '../exit.ts';
import { moment, table } from '../format.ts';
import { showList } from '../listing.ts';
import { connect, type TargetOptions } from '../target.ts';
import { show } from '../terminal.ts';

interface GrantOptions extends TargetOptions {
  id: string;
  project: string;
  amount: string;
  note: string;
  kind?: string;
  job?: string;
}

export async function listCredits(options: TargetOptions & { project?: string }): Promise<ExitCode> {
  const api = await connect(options);
  const list = await api.list<CreditEntry>('/billing/credits', { project_id: options.project });
  const { balance, currency } = list as CreditList;
  return showList(options, list, 'credits', (entries) => {
    const history = table('lllrrl', [['When', 'Id', 'Kind', 'Amount', 'Balance', 'Note'], ...entries.map(entryRow)]);
    return `${history}\n\nBalance: ${moneyText(balance, currency)}`;
  });
}

function entryRow({ created_at, id, kind, amount, balance, currency, note }: CreditEntry): string[] {
  return [
    moment(created_at),
    id,
    kind.replace('_', ' '),
    moneyText(amount, currency),
    moneyText(balance, currency),
    note,
  ];
}

export async function grantCredit(options: GrantOptions): Promise<ExitCode> {
  const { id, project, amount, note, kind, job } = options;
  const body = { id, project_id: project, amount, note, kind, job_id: job };
  const api = await connect(options);
  const credit = await api.post<Credit>('/billing/credits', body);
  await doubtProject(api, project);
  return showCredit(options, credit);
}

export async function reverseCredit(id: string, options: TargetOptions & { note?: string }): Promise<ExitCode> {
  const api = await connect(options);
  return showCredit(options, await api.post<Credit>(at`/billing/credits/${id}/reverse`, { note: options.note }));
}

async function showCredit(options: TargetOptions, credit: Credit): Promise<ExitCode> {
  const { id, amount, currency, project_id, created_at } = credit;
  await show(
    options,
    credit,
    () => `Credit ${id}: ${moneyText(amount, currency)} for ${project_id}, made ${moment(created_at)}.`,
  );
  return DONE;
}
