import { afterAll, expect, test } from 'vitest';
import { CASES, caseEvents } from '../support/cases.ts';
import { formatCents, sumCents } from '../support/dollars.ts';
import { seeded } from '../support/random.ts';
import { startSystem } from '../support/system.ts';

const afterTraining = await startSystem();
const eachSettlement = await startSystem({ settings: { gradersBilled: 'each_settlement' } });
afterAll(() => Promise.all([afterTraining.stop(), eachSettlement.stop()]));

const orderFree = CASES.filter(
  ({ args, refused_lines }) => !args.includes('--reconcile') && refused_lines.length === 0,
);

test.each(orderFree)(
  '$name comes to the same totals through the queue, shuffled and sent twice',
  async ({ name, args, jobs }) => {
    const system = args.includes('each_settlement') ? eachSettlement : afterTraining;
    const { charges: _, id: __, ...totals } = jobs[0];
    for (const seed of [1, 2]) {
      const id = `${name}-${seed}`;
      const events = caseEvents(name, id);
      await system.send(seeded(seed).shuffled([...events, ...events]), 1);

      expect(await system.get(`/fine_tuning/jobs/${id}`)).toMatchObject(totals);
      const charges = await system.get(`/billing/jobs/${id}/charges`);
      expect(formatCents(sumCents(charges.data))).toBe(totals.billing.charged);
    }
    expect(system.logged.filter(({ level }) => level !== 'info')).toEqual([]);
  },
);
