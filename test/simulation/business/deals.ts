/* What an operator agrees with the customer: grants with dates, allowances, commitments and top-ups, and their undoing. */
import assert from 'node:assert/strict';
import { dayAt } from '../../../lib/accounts/ledger/days.ts';
import { addMonths, monthAt } from '../../../lib/core/months.ts';
import { DAY_MS } from '../../../lib/core/time.ts';

export function deals({ random, world, api }, customerId, jobs) {
  const [credits, commitments, reversed] = [new Map(), new Map(), new Set()];
  let [invoices, count] = [[], 0];
  const nextId = (name) => `${name}-${++count}`;
  const dollars = (most) => `${random.int(1, most) * 25}.00`;
  const inDays = (least, most) => dayAt(world.now + random.int(least, most) * DAY_MS);
  const ofCustomer = `/billing/customers/${customerId}`;
  /** A request can be refused for good reason, as when its month closes first. Only those that are accepted count. */
  const ask = (path, body, accepted = () => {}) =>
    api.post(path, body, ({ status, body: answer }) => {
      assert.ok([200, 400, 409].includes(status), `${path}: ${JSON.stringify(answer)}`);
      if (status === 200) accepted(answer);
    });

  function grant(dates, kind = random.pick(['goodwill', 'prepaid'])) {
    const body = { id: nextId('credit'), customer_id: customerId, amount: dollars(12), kind, note: '', ...dates };
    ask('/billing/credits', body, () => credits.set(body.id, { ...body, madeAt: world.now }));
  }
  function commit() {
    const first = addMonths(monthAt(world.now), random.int(0, 1));
    const term = { starts_on: `${first}-01`, expires_on: `${addMonths(first, random.int(1, 2))}-01` };
    const body = {
      id: nextId('deal'),
      amount: dollars(80),
      ...term,
      billed: random.pick(['in_advance', 'in_arrears']),
    };
    ask(`${ofCustomer}/commitments`, body, (answer) => commitments.set(body.id, { ...answer, madeAt: world.now }));
  }
  const withOne = (list, act) => () => list().length > 0 && act(random.pick(list()));
  const onInvoice = (act) => withOne(() => invoices.filter(({ total }) => total !== '0.00'), act);
  const acts = [
    () => grant({ starts_on: inDays(-3, 4), expires_on: inDays(5, 25) }),
    () => grant({ starts_on: inDays(-3, 0), expires_on: inDays(1, 9) }),
    () => grant({ expires_on: inDays(1, 40) }),
    () => grant({ starts_on: inDays(-3, 12) }, 'goodwill'),
    () =>
      grant({
        starts_on: inDays(-3, 12),
        repeat: 'monthly',
        ...(random.chance(0.4) && { expires_on: inDays(13, 50) }),
      }),
    () => grant({}),
    commit,
    () => ask(`${ofCustomer}/top_ups`, { id: nextId('top-up'), amount: dollars(8) }),
    withOne(
      () => [...credits.keys()],
      (id) => ask(`/billing/credits/${id}/reverse`, {}, () => reversed.add(id)),
    ),
    withOne(
      () => [...commitments.values()],
      (deal) =>
        random.chance(0.3) && ask(`${ofCustomer}/commitments/${deal.id}/cancel`, {}, () => (deal.isCancelled = true)),
    ),
    ...Array(3).fill(
      withOne(
        () => jobs.filter(({ hasEnded }) => hasEnded),
        ({ id }) => ask(`/billing/jobs/${id}/refund`, { id: nextId('refund'), amount: dollars(6), note: 'Sorry' }),
      ),
    ),
    onInvoice(({ id }) => ask(`/billing/invoices/${id}/payments`, { id: nextId('wire'), amount: dollars(12) })),
    ...Array(2).fill(
      onInvoice(({ id }) => ask(`/billing/invoices/${id}/payment`, { status: random.pick(['paid', 'void', 'open']) })),
    ),
  ];
  return {
    credits,
    commitments,
    reversed,
    acts,
    openingActs: acts.slice(0, 8),
    async lookAtInvoices() {
      invoices = (await api.read(`/billing/invoices?customer_id=${customerId}&limit=100`)).data;
    },
  };
}
