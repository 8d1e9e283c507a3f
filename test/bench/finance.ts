/* Each route and command about a customer's money, at a usual size and at ten times that. */
import { setTimeout } from 'node:timers/promises';
import { addMonths } from '../../lib/core/months.ts';
import { createGateway } from '../../lib/local/gateway.ts';
import { closeServer, listenOnLoopback } from '../../lib/local/loopback.ts';
import { withBatchedReads } from '../../lib/platform/table/batched-reads.ts';
import { capacityMeter, metered } from '../support/capacity.ts';
import { inMemorySystem } from '../support/in-memory.ts';
import { buildPackage, COMMAND, node } from './built-command.ts';
import { interleaved, median, millisecondsOf, rounded } from './figures.ts';
import { ACME, CLOSED_MONTH, longCustomer, OPEN_MONTH } from './long-customer.ts';

const CALL_MS = 4;
const ROUNDS = 3;
const TOP_UP = `order-${CLOSED_MONTH}-0`;
const OF_ACME = '--customer acme';

/** For each case, its request with any body, and its command. No two runs have the same `n`, so each change is a new one. */
function casesOf(invoice, n) {
  const id = `run-${n}`;
  const [starts_on, expires_on] = [3, 4].map((months) => `${addMonths(OPEN_MONTH, months + n)}-01`);
  const term = `--starts-on ${starts_on} --expires-on ${expires_on}`;
  const change = { id, amount: '10.00', note: 'Agreed' };
  const options = `--id ${id} --amount 10.00`;
  const ofInvoice = `/billing/invoices/${invoice}`;
  // biome-ignore format: a table
  return {
    'the journal': ['GET /billing/journal?customer_id=acme', `journal ${OF_ACME}`],
    "a month's journal as CSV": [`GET /billing/export?month=${CLOSED_MONTH}&report=journal`, `export --month ${CLOSED_MONTH} --report journal`],
    'invoices and credit notes': ['GET /billing/invoices?customer_id=acme&lines=false', `invoices list ${OF_ACME}`],
    'an invoice with its payments': [`GET ${ofInvoice}`, `invoices show ${invoice}`],
    'a payment': [`POST ${ofInvoice}/payments`, `invoices pay ${invoice} ${options}`, change],
    'its reversal': [`POST ${ofInvoice}/payments/${id}/reverse`, `invoices reverse-payment ${invoice} ${id}`, {}],
    'marking an invoice': [`POST ${ofInvoice}/payment`, `invoices mark ${n % 2 ? 'open' : 'paid'} ${invoice}`, { status: n % 2 ? 'open' : 'paid' }],
    'a reissue': [`POST ${ofInvoice}/reissue`, `invoices reissue ${invoice} --id ${id} --note Agreed`, { id, note: 'Agreed' }],
    'credit': ['GET /billing/credits?customer_id=acme', `credits list ${OF_ACME}`],
    'a credit with dates': ['POST /billing/credits', `credits grant ${OF_ACME} ${options} ${term} --note Agreed`, { ...change, customer_id: 'acme', starts_on, expires_on }],
    "that credit's reversal": [`POST /billing/credits/${id}/reverse`, `credits reverse ${id} --yes`, {}],
    'a payout': [`POST ${ACME}/payouts`, `customers payout acme --id ${id} --amount 1.00 --note Agreed`, { ...change, amount: '1.00' }],
    'commitments': [`GET ${ACME}/commitments`, `commitments list ${OF_ACME}`],
    'a commitment': [`POST ${ACME}/commitments`, `commitments add ${OF_ACME} ${options} ${term} --billed in_arrears`, { id, amount: '10.00', starts_on, expires_on, billed: 'in_arrears' }],
    'its cancellation': [`POST ${ACME}/commitments/${id}/cancel`, `commitments cancel ${id} ${OF_ACME}`, {}],
    'top-ups': [`GET ${ACME}/top_ups`, `top-ups list ${OF_ACME} --all`],
    'one top-up': [`GET ${ACME}/top_ups/${TOP_UP}`, `top-ups show ${TOP_UP} ${OF_ACME}`],
    'a new top-up': [`POST ${ACME}/top_ups`, `top-ups add ${OF_ACME} ${options}`, { id, amount: '10.00' }],
    'a retry of a paid top-up': [`POST ${ACME}/top_ups/${TOP_UP}/retry`, `top-ups retry ${TOP_UP} ${OF_ACME}`, {}],
    'automatic top-ups': [`GET ${ACME}/auto_top_up`, `top-ups auto ${OF_ACME}`],
    'turning them off': [`POST ${ACME}/auto_top_up`, `top-ups auto ${OF_ACME} --off`, { auto_top_up: null }],
    "a customer's usage": ['GET /billing/usage?customer_id=acme', `usage ${OF_ACME}`],
    "everyone's usage": ['GET /billing/usage', 'usage'],
    'a usage event': ['GET /billing/projects/proj-1/usage/day-19', 'usage day-19 --project proj-1'],
    "a customer's lost work": [`GET /billing/lost_work?month=${OPEN_MONTH}&customer_id=acme`, `lost-work --month ${OPEN_MONTH} ${OF_ACME}`],
    "everyone's lost work": [`GET /billing/lost_work?month=${OPEN_MONTH}`, `lost-work --month ${OPEN_MONTH}`],
  };
}

/** As a function sees DynamoDB: each call takes time, and only the reads of one invocation share a request. */
function distant(table, tally) {
  const later =
    (call) =>
    async (...given) => {
      tally.calls++;
      await setTimeout(CALL_MS);
      return call(...given);
    };
  const calls = ['put', 'query', 'setIfAbsent', 'compareAndSet'].map((name) => [name, later(table[name])]);
  const readBatch = async (keys) => ({ items: (await Promise.all(keys.map(table.get))).filter(Boolean), unread: [] });
  return withBatchedReads(Object.fromEntries(calls), later(readBatch));
}

/** The API over HTTP. It gets one request at a time, as one warm container would. */
async function serve(size) {
  const { office, table, invoiceId } = await longCustomer(size);
  const [meter, tally, key] = [capacityMeter(), { calls: 0 }, await office.makeKey(null)];
  const now = new Date(office.services.now()).toISOString();
  const api = inMemorySystem({ now, table: distant(metered(table, meter), tally) });
  const gateway = createGateway([{ pathPrefix: '/v1', invoke: (event) => api.invoke('api', event, 29) }], console);
  const url = `${await listenOnLoopback(gateway)}/v1`;

  async function measured(work) {
    tally.calls = 0;
    meter.takePer(1);
    const ms = await millisecondsOf(work);
    return { ms, calls: tally.calls, 'read units': meter.takePer(1).readUnits };
  }
  async function request([line, , body]) {
    const [method, path] = line.split(' ');
    const headers = { authorization: `Bearer ${key}` };
    const response = await fetch(url + path, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok) throw new Error(`${line}: ${text}`, { cause: api.errors[0] });
  }
  const command = ([, line]) => node([COMMAND, ...line.split(' ')], { RFT_BILLING_API_URL: url, RFT_BILLING_KEY: key });
  return {
    route: (name, round) => measured(() => request(casesOf(invoiceId, round)[name])),
    command: (name, round) => measured(() => command(casesOf(invoiceId, ROUNDS + round)[name])),
    stop: () => closeServer(gateway),
  };
}

/** `way` is `route` or `command`. A list's route gives its first page, and its command every page. Each cell has both sizes. */
export async function finance(way) {
  if (way === 'command') await buildPackage();
  const [usual, large] = [await serve(1), await serve(10)];
  const rows = [];
  try {
    for (const name of Object.keys(casesOf('', 0))) {
      const runs = await interleaved(ROUNDS, {
        usual: (round) => usual[way](name, round),
        large: (round) => large[way](name, round),
      });
      const both = (figure) => [runs.usual, runs.large].map((each) => median(each.map((run) => run[figure])));
      const cells = ['ms', 'calls', 'read units'].map((figure) => [figure, both(figure).map(rounded).join(', ')]);
      rows.push([name, { ...Object.fromEntries(cells), 'time ratio': both('ms')[1] / both('ms')[0] }]);
    }
  } finally {
    await Promise.all([usual.stop(), large.stop()]);
  }
  return Object.fromEntries(rows);
}
