import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Invoice } from '../accounts/invoices/schemas.ts';
import type { Charge } from '../core/settlement/charge.ts';
import type { Job } from '../core/settlement/job.ts';
import { HOUR_MS } from '../core/time.ts';
import { readLogFiles } from '../input/log-files.ts';
import { CAPPED, CREDITS, CUSTOMERS, history, MONTHLY_LIMITS, SELLER } from '../local/demo/history.ts';
import { startDemoPlatform } from '../local/demo/index.ts';
import type { LocalSystem } from '../local/system.ts';
import { packageFile } from '../platform/package-root.ts';
import { type Api, apiAt } from './api-client.ts';
import { billText } from './bill-text.ts';
import { sendEvents } from './send-events.ts';
import { print, remark } from './terminal.ts';

/** Bills the examples and a made-up history, unless an earlier start did, and then trains live jobs. */
export async function startDemo(
  system: LocalSystem,
  key: string,
  printsBills: boolean,
): Promise<{ stop(): Promise<void> }> {
  const api = apiAt(`${system.url}/v1`, key);
  const examples = await readExamples('examples');
  const { data: customers } = await api.list<{ id: string }>('/billing/customers');
  if (!CUSTOMERS.some(({ id }) => customers.some((customer) => customer.id === id))) {
    remark('Billing three made-up months. One event is refused and one is in conflict, on purpose.');
    await setUp(api);
    await tellHistory(system, api, [...examples.texts, ...(await readExamples('examples/selling')).texts]);
  }
  for (const id of printsBills ? examples.jobIds : []) {
    const job = await api.get<Job>(`/fine_tuning/jobs/${id}`);
    await print(billText(job, (await api.list<Charge>(`/billing/jobs/${id}/charges`)).data));
  }
  return startDemoPlatform(system);
}

function filesIn(folder: string, ending: string): string[] {
  const names = readdirSync(packageFile(folder)).filter((name) => name.endsWith(ending));
  return names.map((name) => join(packageFile(folder), name));
}

async function readExamples(folder: string): Promise<{ texts: string[]; jobIds: string[] }> {
  const texts: string[] = [];
  const { log } = await readLogFiles(filesIn(folder, '.jsonl'), (source) => texts.push(JSON.stringify(source)));
  return { texts, jobIds: [...log.keys()] };
}

async function setUp(api: Api): Promise<void> {
  await api.post('/billing/seller', SELLER);
  for (const file of filesIn('examples/selling', '.prices.json')) {
    const way = basename(file, '.prices.json');
    const prices = JSON.parse(readFileSync(file, 'utf8'));
    await api.post('/billing/prices', { id: `demo-${way}`, note: `Selling by ${way}`, prices });
  }
  for (const customer of CUSTOMERS) {
    await api.post('/billing/customers', customer);
    await api.post('/billing/keys', { customer_id: customer.id, name: `${customer.name}, dashboard` });
  }
  for (const credit of CREDITS) await api.post('/billing/credits', credit);
}

async function tellHistory(system: LocalSystem, api: Api, examples: string[]): Promise<void> {
  async function send(texts: string[]): Promise<void> {
    await sendEvents(system.sqs, system.queueUrls.events, texts);
    await system.idle();
  }
  const nowMs = system.services.now();
  await send([...examples, ...history(nowMs).map((event) => JSON.stringify(event))]);
  const checkpoint = { attempt: 1, step: CAPPED.steps };
  await send([
    JSON.stringify({ type: 'job.paused', job_id: CAPPED.id, time: new Date(nowMs - HOUR_MS + 1), checkpoint }),
  ]);
  for (const [holder, amount] of Object.entries(MONTHLY_LIMITS))
    await api.post(`/billing/${holder}/spend_limit`, { amount });
  await api.post('/billing/reconcile');

  const { data: invoices } = await api.list<Invoice>('/billing/invoices', { lines: 'false', payment: 'true' });
  const paid = invoices.filter(({ month, payment }) => month !== invoices[0]?.month && payment?.status === 'open');
  for (const { id } of paid) await api.post(`/billing/invoices/${id}/payment`, { status: 'paid' });
}
