import type { Costs } from '../accounts/costs/schemas.ts';
import type { List } from '../platform/http/lists.ts';
import { type Api, at } from './api-client.ts';
import type { PayerOptions } from './payer.ts';
import { oneLine, remark } from './terminal.ts';

/** Any id is a valid project, so a misspelt one gives no error. It only has no jobs and no usage. */
export async function doubtProject(api: Api, project_id: string): Promise<void> {
  const { data } = await api.get<List<unknown>>('/fine_tuning/jobs', { project_id, limit: '1' });
  if (data.length > 0) return;
  const costs = await api.get<Costs>('/billing/costs', { project_id, group_by: 'project' });
  const hasUsage = costs.data.length > 0 || /[1-9]/.test(costs.accrued ?? '');
  if (!hasUsage) remark(oneLine(`Project ${project_id} has no jobs. Is it spelt right?`));
}

/** For an empty answer about a payer, which would otherwise read as "owes nothing". An unknown customer is an error. */
export async function doubtPayer(api: Api, { project, customer }: PayerOptions): Promise<void> {
  if (customer) await api.get(at`/billing/customers/${customer}`);
  if (project) await doubtProject(api, project);
}
