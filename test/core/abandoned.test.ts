import { describe, expect, test } from 'vitest';
import { priceBookSchema } from '../../lib/core/pricing/price-book.ts';
import { inMemorySystem } from '../support/in-memory.ts';
import { seeded } from '../support/random.ts';
import { aJob, at, billOf, minutes } from '../support/story.ts';

const bookWith = (lost_work) =>
  priceBookSchema.parse({ lost_work, training: { 'o4-mini': [{ from: '2026-01-01', per_hour: '100' }] } });

/** Each step is $10. */
function steps(job, count) {
  for (let step = 0; step < count; step++) job.trains(minutes(6));
  return job;
}
function byCustomer(job) {
  job.events.at(-1).caused_by = 'customer';
  return job;
}
const five = () => steps(aJob(), 5);

// biome-ignore format: a table
describe.each([
  ["a customer's crash", () => steps(byCustomer(five().crashes(at(1, 3))).restartsFrom(at(1, 3)), 2).succeeds(), 70, 70],
  ["a customer's failure of the job", () => byCustomer(five().fails(at(1, 2))), 50, 50],
  ["a customer's failure with no checkpoint", () => byCustomer(five().fails(null)), 50, 50],
  ["a customer's failure of a long job", () => byCustomer(steps(aJob(), 150).fails(at(1, 20))), 1500, 1500],
  ["a customer's rollback below a pause", () => steps(byCustomer(five().pauses().restartsFrom(at(1, 2))), 1).succeeds(), 60, 60],
  ["the platform's crash, then a customer's rollback", () => steps(byCustomer(five().crashes(at(1, 4)).restartsFrom(at(1, 2))), 1).succeeds(), 50, 60],
  ["the platform's crash, then a customer's failure", () => byCustomer(five().crashes(at(1, 3)).fails(at(1, 3))), 30, 50],
  ['a step reported after the failure', () => steps(byCustomer(five().crashes(at(1, 3))), 1).restartsFrom(at(1, 3)).trains(minutes(6)).succeeds(), 60, 60],
  ['a step that unfinished covers', () => steps(five().isCancelled({ reached: at(1, 5), unfinished: { duration_ms: minutes(3) } }), 1), 55, 55],
])('%s', (_, story, whereFree, whereBilled) => {
  test.each([
    ['free', whereFree],
    ['billed', whereBilled],
  ])('with lost work %s comes to $%i, in any order of arrival', async (lostWork, dollars) => {
    const [job, book] = [story(), bookWith(lostWork)];
    const billing = { state: 'settled', charged: `${dollars}.00`, accrued: '0.00', warnings: [] };
    expect(billOf(job, { book }).billing).toMatchObject(billing);
    const endFirst = [job.events[0], ...job.events.slice(1).toSorted((a, b) => +('step' in a) - +('step' in b))];
    for (const events of [job.events, endFirst, seeded(1).shuffled(job.events), seeded(2).shuffled(job.events)]) {
      const system = inMemorySystem();
      system.services.book = book;
      await system.send(events, 1);
      await system.reconcile();
      expect((await system.job('job')).billing).toMatchObject(billing);
    }
  });
});
