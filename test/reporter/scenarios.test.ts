/* The scenarios that the Python client runs too. An event's time is compared only where the scenario gives one. */
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { priceBookSchema } from '../../lib/core/pricing/price-book.ts';
import { rig } from './rig.ts';

const SCENARIOS = JSON.parse(readFileSync(new URL('../fixtures/reporter-scenarios.json', import.meta.url), 'utf8'));

const from = '2026-01-01';
const book = priceBookSchema.parse({
  training: { small: [{ from, per_hour: '1' }] },
  graders: {
    judge: [
      { from, prompt: '2', cached: '2', completion: '10' },
      { from, prompt: '4', cached: '4', completion: '15', when: { context: 'long' } },
      { from, prompt: '1', cached: '1', completion: '5', when: { service_tier: 'flex' } },
    ],
  },
});

async function play(calls, { job, pass, time }) {
  const open = [];
  let [attempt, checkpoint] = [null, null];
  const actions = {
    pass,
    set_clock(ms) {
      time.wall += ms;
    },
    async times(count, ...repeated) {
      for (let i = 0; i < count; i++) await playAll(repeated);
    },
    from_rank(responses) {
      const step = job.startAttempt({ from: null, rank: 1 }).beginStep();
      for (const response of responses) step.addUsage(response);
      open.at(-1).addGraders(JSON.parse(JSON.stringify(step.takeGraders())));
    },
    start(start) {
      attempt = job.startAttempt({ rank: 0, ...start, from: start.from === 'checkpoint' ? checkpoint : start.from });
    },
    step: () => open.push(attempt.beginStep()),
    validation: (name) => open.push(attempt.beginValidation(name)),
    end: () => open.pop().end(),
    abandon: () => open.pop().abandon(),
    usage: (response, options) =>
      open.at(-1).addUsage(response, { ...options, longContextTokens: options?.long_context_tokens }),
    meter: (...entry) => open.at(-1).addMeter(...entry),
    time: (part, ms) => open.at(-1).time(part, () => pass(ms)),
    phase: (phase, ms) => attempt.phase(phase, () => pass(ms)),
    async checkpoint(name) {
      checkpoint = await attempt.checkpoint(() => {}, name);
    },
    cancelled: () => job.cancelled(JSON.parse(JSON.stringify(attempt.stop()))),
    attempt_failed: (fields) => job.attemptFailed({ attempt: attempt.number, checkpoint, ...fields }),
    created: (fields) => job.created(fields),
    resumed: (fields) => job.resumed(fields),
  };
  async function playAll(list) {
    for (const [call, ...given] of list)
      await (actions[call] ?? ((fields) => job[call]({ checkpoint, ...fields })))(...given);
  }
  await playAll(calls);
}

test.each(SCENARIOS)('$story', async ({ calls, events, graders_cost, warnings = [] }) => {
  const reporting = rig({ isCreated: false });
  await play(calls, reporting);
  await reporting.reporter.flush();
  expect(reporting.sent()).toEqual(events.map((event) => ({ job_id: 'ftjob-1', time: expect.any(String), ...event })));
  expect(reporting.warnings).toEqual(warnings.map((text) => expect.stringContaining(text)));
  if (!graders_cost) return;
  reporting.job.created({ project_id: 'proj-1', model: 'small' });
  expect(await reporting.bill('ftjob-1', book)).toMatchObject({ accrued: graders_cost, held: [] });
});
