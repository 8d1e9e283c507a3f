import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Charge } from '../core/settlement/charge.ts';
import type { Job } from '../core/settlement/job.ts';
import { readLogFiles } from '../input/log-files.ts';
import { startDemoPlatform } from '../local/demo/index.ts';
import type { LocalSystem } from '../local/system.ts';
import { packageFile } from '../platform/package-root.ts';
import { apiAt } from './api-client.ts';
import { billText } from './bill-text.ts';
import { sendEvents } from './send-events.ts';
import { print } from './terminal.ts';

const WELCOME_CREDIT = {
  id: 'demo-welcome',
  project_id: 'proj-research',
  amount: '100.00',
  kind: 'goodwill',
  note: 'Welcome credit',
};

/** Every id and time here is fixed, so a second start on the same data changes nothing. */
export async function startDemo(
  system: LocalSystem,
  key: string,
  printsBills: boolean,
): Promise<{ stop(): Promise<void> }> {
  const folder = packageFile('examples');
  const files = readdirSync(folder).filter((file) => file.endsWith('.jsonl'));
  const texts: string[] = [];
  const { log } = await readLogFiles(
    files.map((file) => join(folder, file)),
    (source) => texts.push(JSON.stringify(source)),
  );
  await sendEvents(system.sqs, system.queueUrls.events, texts);
  await system.idle();

  const api = apiAt(`${system.url}/v1`, key);
  await api.post('/billing/credits', WELCOME_CREDIT);
  await api.post('/billing/reconcile');
  for (const id of printsBills ? log.keys() : []) {
    const job = await api.get<Job>(`/fine_tuning/jobs/${id}`);
    await print(billText(job, (await api.list<Charge>(`/billing/jobs/${id}/charges`)).data));
  }
  return startDemoPlatform(system);
}
