import { expect, test } from 'vitest';
import { assess } from '../../lib/jobs/assessment.ts';
import { control } from '../../lib/jobs/control.ts';
import { nextRecord } from '../../lib/jobs/next-record.ts';
import { viewJob, viewWholeJob } from '../../lib/jobs/read.ts';
import { readRecord } from '../../lib/jobs/store/records.ts';
import { inMemorySystem } from '../support/in-memory.ts';
import { simulateJob } from '../support/platform.ts';
import { seeded } from '../support/random.ts';

/** A simulated job's log with events lost, times off, a model unpriced or a limit set, in some order. */
function unrulyLog(random) {
  const spendLimit = random.chance(0.3) ? `${random.int(1, 500)}.00` : undefined;
  const { events } = simulateJob(random, { jobId: 'job', burst: random.chance(0.08) ? 140 : 4, spendLimit });
  if (random.chance(0.15)) events[0].model = 'unpriced';
  const loss = random.pick([0, 0.03, 0.2]);
  const kept = events.filter(({ type }) => !random.chance(type === 'attempt.started' ? 3 * loss : loss));
  const skewed = kept.map((event) =>
    random.chance(0.1) ? { ...event, time: event.time + random.int(-900, 900) } : event,
  );
  return random.pick([skewed, skewed.toReversed(), random.shuffled(skewed)]);
}

test('whatever ingest skips, settling in full would charge, pause and flag nothing more, or reconciliation is told', async () => {
  for (let seed = 0; seed < Number(process.env.SEEDS ?? 400); seed++) {
    const random = seeded(seed);
    const system = inMemorySystem();
    const { services } = system;
    for (const event of unrulyLog(random)) {
      await system.send([event]);
      if (random.chance(0.05)) await system.reconcile();
      const record = (await readRecord(services.table, 'job')).data;
      const whole = await viewWholeJob(services, record);
      expect((await viewJob(services, record)).job, `seed ${seed}`).toEqual(whole.job);
      if (record.schedule.check === 'stale') continue;

      const decide = async (from) => {
        const job = await assess(services, from, whole.log, { by: 'ingest' });
        return nextRecord(services, job, await control(services, job, 0, { by: 'ingest' }), { by: 'ingest' }).record;
      };
      const inFull = await decide(record);
      // A doubt that a step in the quiet window raises is found when the window ends, or by reconciliation.
      const mayLag = ({ cure, code }) =>
        record.intake.quiet && record.schedule.dueAt !== null && cure && code !== 'price';
      const outcome = ({ outbox, attention, schedule: { dueAt }, open }) => ({
        outbox,
        open,
        kinds: attention.filter((item) => !mayLag(item)).map(({ kind }) => kind),
        isDue: dueAt === 0,
      });
      // A write that would change only what is awaited leaves the record due until it is confirmed.
      const confirmed = await decide(inFull);
      const expected = {
        ...outcome(confirmed),
        // Such a doubt is announced when it is found.
        outbox: inFull.outbox.filter(({ kind, item }) => kind !== 'attention' || !mayLag(item)),
        ...(record.schedule.dueAt === 0 && { isDue: true }),
      };
      expect(outcome(record), `seed ${seed}, after ${JSON.stringify(event)}`).toEqual(expected);
    }
  }
});
