import type { List } from '../platform/http/lists.ts';
import type { Api } from './api-client.ts';
import { oneLine, remark } from './terminal.ts';

/** Any id is a valid project, so a misspelt one gives no error. It only has no jobs. */
export async function doubtProject(api: Api, project_id: string): Promise<void> {
  const { data } = await api.get<List<unknown>>('/fine_tuning/jobs', { project_id, limit: '1' });
  if (data.length === 0) remark(oneLine(`Project ${project_id} has no jobs. Is it spelt right?`));
}
