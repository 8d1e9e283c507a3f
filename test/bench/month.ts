import pMap from 'p-map';
import { createGateway } from '../../lib/local/gateway.ts';
import { closeServer, listenOnLoopback } from '../../lib/local/loopback.ts';
import { ensureTable, localDynamoClient } from '../../lib/local/table-engine.ts';
import { dynamoTable } from '../../lib/platform/table/dynamo-table.ts';
import { aCharge, openOffice } from '../invoices/office.ts';
import { rowsOf } from '../invoices/statements.ts';
import { formatCents, sumCents } from '../support/dollars.ts';
import { memoryTable } from '../support/memory-table.ts';
import { seeded } from '../support/random.ts';
import { withEngine } from './engine.ts';

const LETTERS = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789';

/** January's charges: a compute line and a grader line for each job, with ids like OpenAI's and figures that do not repeat. */
export function realisticCharges(count, project_id) {
  const { int, pick } = seeded([...project_id].reduce((sum, letter) => sum + letter.charCodeAt(0), 0));
  return Array.from({ length: count / 2 }).flatMap(() => {
    const job = `ftjob-${Array.from({ length: 24 }, () => pick(LETTERS)).join('')}`;
    const time = new Date(Date.UTC(2026, 0, 1) + int(0, 31 * 86_400 - 1) * 1000).toISOString();
    const amount = () => formatCents(BigInt(int(1, 500_000)));
    const seconds = int(60, 200_000);
    const compute = aCharge(job, time, amount(), { project_id, seconds, hours: (seconds / 3600).toFixed(2) });
    const {
      seconds: _,
      hours: __,
      ...grader
    } = aCharge(job, time, amount(), {
      project_id,
      sequence: 2,
      kind: 'grader_tokens',
      model: 'gpt-4o-2024-08-06',
      prompt_tokens: int(1e6, 9e7),
      cached_tokens: int(0, 1e6),
      completion_tokens: int(0, 9e6),
      unit_prices: { prompt: '2.50', cached: '1.25', completion: '10.00' },
    });
    return [compute, grader];
  });
}

/** The export over HTTP, through the gateway that enforces Lambda's limit. */
export async function gatewayOf(office) {
  const gateway = createGateway(
    [{ pathPrefix: '/v1', invoke: (event) => office.invoke('api', event, 29) }],
    office.services.log,
  );
  const url = await listenOnLoopback(gateway);
  const authorization = `Bearer ${await office.makeKey(null)}`;
  return {
    get: (query, headers) => fetch(`${url}/v1/billing/export?${query}`, { headers: { authorization, ...headers } }),
    stop: () => closeServer(gateway),
  };
}

export async function fetchParts(get, query) {
  const parts = [];
  for (let part = 'first'; part; ) {
    const response = await get(`${query}&part=${encodeURIComponent(part)}`);
    if (!response.ok) throw new Error(`Part ${part}: ${response.status} ${await response.text()}`);
    parts.push(Buffer.from(await response.arrayBuffer()));
    part = response.headers.get('x-next-part');
  }
  return parts;
}

async function timed(run) {
  const start = performance.now();
  return [await run(), Math.round(performance.now() - start)];
}

async function measure(lines, table) {
  // Booking is not timed, and takes several requests a charge. So it is done in memory, and its items are copied.
  const booked = memoryTable();
  const office = await openOffice({ table: booked });
  const charges = realisticCharges(lines, 'proj_Wq3xT9bLk2VnR7sYd0HcZ4uM');
  for (let i = 0; i < lines; i += 20) await Promise.all(charges.slice(i, i + 20).map((charge) => office.book(charge)));
  await pMap(booked.items(), (item) => table.put(item, 'absent'), { concurrency: 20 });
  office.services.table = table;

  const [, openStatementMs] = await timed(() => office.get('/billing/statement?month=2026-01'));
  const [, closeMs] = await timed(() => office.reconcileAt('2026-02-03'));
  const [{ data }, invoiceMs] = await timed(() => office.get('/billing/invoices'));
  const [statement, statementMs] = await timed(() => office.get('/billing/statement?month=2026-01'));
  const [pdf, pdfMs] = await timed(() => office.get(`/billing/invoices/${data[0].id}/pdf`));
  const { get, stop } = await gatewayOf(office);
  try {
    const [csv, exportMs] = await timed(async () => (await get('month=2026-01')).text());
    const [parts, exportInPartsMs] = await timed(() => fetchParts(get, 'month=2026-01'));
    const exported = rowsOf(csv);
    const totals = [
      data[0].subtotal,
      statement.work.done,
      formatCents(sumCents(exported)),
      formatCents(sumCents(charges)),
    ];
    if (new Set(totals).size > 1)
      throw new Error(`The invoice, the statement, the export and the charges differ: ${totals}.`);
    return {
      lines,
      openStatementMs,
      closeMs,
      statementMs,
      pdfMs,
      pdfBytes: pdf.length,
      invoiceMs,
      exportMs,
      exportInPartsMs,
      parts: parts.length,
      csvBytes: Buffer.byteLength(csv),
    };
  } finally {
    await stop();
  }
}

/** Times one customer's month at two sizes: closing, its statement, its PDF and its export. */
export async function month(sizes = [5000, 50_000]) {
  const figures = [];
  for (const lines of sizes) {
    await withEngine(async (endpoint) => {
      const client = localDynamoClient(endpoint);
      await ensureTable(client, 'month');
      figures.push(await measure(lines, dynamoTable(client, 'month')));
    });
  }
  const [first, last] = [figures[0], figures.at(-1)];
  const ratios = Object.keys(first).map((name) => [name, last[name] / Math.max(first[name], 1)]);
  return { ...figures, ratio: Object.fromEntries(ratios) };
}
