import { afterAll, expect, test } from 'vitest';
import { startSystem } from '../support/system.ts';
import { beside, fileOf, jsonLines } from './command.ts';

const system = await startSystem();
const { cli, json } = beside(system);
afterAll(() => system.stop());

test('a limit pauses a job, says which, and lets it resume once it is raised', async () => {
  const time = Math.floor(Date.now() / 1000);
  const job = { job_id: 'j', time };
  await cli('limit', 'set', '1000', '--project', 'p');
  const events = [
    { ...job, type: 'job.created', time: time - 400, project_id: 'p', model: 'o4-mini' },
    { ...job, type: 'step.completed', attempt: 1, step: 1, duration_ms: 360_000 },
  ];
  await cli('send', fileOf(jsonLines(events)));
  await system.idle();
  const allowed = await cli('authorize', '--project', 'p', '--model', 'o4-mini', '--amount', '400');
  expect([allowed.code, allowed.stdout]).toEqual([0, expect.stringMatching(/^Allowed. Left: \$9\d\d.00/)]);

  const lowered = await cli('limit', 'set', '25', '--project', 'p', '--operator', '--alert-at', '40', '90');
  expect(lowered.stdout).toMatch(/Operator's limit +\$25.00\n.*\nj +\$10.00 +\$10.00 +\$0.00 +project limit\n$/s);
  expect(await json('limit', '--project', 'p')).toMatchObject({ amount: '1000.00', alert_percents: [40, 90] });
  expect((await cli('authorize', '--project', 'p', '--model', 'o4-mini', '--amount', '400')).code).toBe(1);

  await cli('send', fileOf(jsonLines([{ ...job, type: 'job.paused', checkpoint: { attempt: 1, step: 1 } }])));
  await system.idle();
  const refused = await cli('resume', 'j');
  expect([refused.code, refused.stderr]).toEqual([2, expect.stringContaining('to at least $30.00')]);
  await cli('limit', 'set', 'none', '--project', 'p', '--operator');
  const resumed = await json('resume', 'nobody', 'j');
  expect(resumed).toMatchObject({ code: 1, data: [{ billing: { pending_command: { command: 'resume' } } }] });
  expect((await cli('cancel', 'j')).stderr).toContain('add --yes');
  expect((await cli('cancel', 'j', '-y')).stdout).toContain('asked to cancel');
});

test("a customer's balance is its credit, and a limit is for one holder", async () => {
  await cli('customers', 'create', 'acme', '--name', 'Acme', '--project', 'a', '--payment', 'prepaid');
  await cli(
    'credits',
    'grant',
    '--customer',
    'acme',
    '--id',
    'c',
    '--amount',
    '90',
    '--kind',
    'prepaid',
    '--note',
    'Paid',
  );
  expect((await cli('balance', 'acme')).stdout).toMatch(/acme is prepaid.*Available +\$90.00/s);
  const allowed = await cli('authorize', '--project', 'a', '--model', 'o4-mini', '--amount', '60', '--job', 'next');
  expect(allowed.stdout).toBe('Allowed. Left: $90.00. Of that, $60.00 is set aside for next.\n');
  expect((await cli('balance', 'acme')).stdout).toMatch(/set aside for jobs +\$60.00/);
  expect(await json('balance', 'acme', '--warn-at', '30')).toMatchObject({ low_balance: '30.00' });
  expect((await cli('limit', '--job', 'j', '--customer', 'acme')).stderr).toContain('Name one of');
});
