import { SendMessageCommand } from '@aws-sdk/client-sqs';
import { afterAll, expect, test } from 'vitest';
import { queueDepth } from '../../lib/local/queue-engine.ts';
import { caseEvents } from '../support/cases.ts';
import { startSystem } from '../support/system.ts';
import { beside, dollarSteps, example, fileOf, jsonLines } from './command.ts';

const system = await startSystem();
const operator = beside(system);
afterAll(() => system.stop());

const charged = async (id) => (await system.get(`/fine_tuning/jobs/${id}`)).billing.charged;

test('send takes what is right, names what is not, and lets the earlier line win a conflict', async () => {
  const events = dollarSteps('sent', 250);
  const file = fileOf(`${jsonLines([...events, { ...events[1], duration_ms: 1 }])}{"type":"step.comp`);
  const result = await operator.json('send', file);
  await system.idle();
  expect(result).toMatchObject({ code: 1, sent: 252, jobs: 1, refused: [{ line: 253 }, { line: 254 }] });
  const { billing } = await system.get('/fine_tuning/jobs/sent');
  expect(billing).toMatchObject({ charged: '250.00', warnings: [expect.stringContaining('twice')] });
});

test("send tells billing that a second project uses a job's id, so that its work is not billed to the first", async () => {
  const [created, ...rest] = dollarSteps('shared', 3);
  const other = { ...created, project_id: 'other', time: rest[1].time };
  await operator.json('send', fileOf(jsonLines([created, other, ...rest])));
  await system.idle();
  expect((await system.get('/fine_tuning/jobs/shared')).billing).toMatchObject({ state: 'held', charged: '0.00' });
  await system.post('/billing/jobs/shared/resolve', { id: 'ticket', action: 'write_off', note: 'Sent twice' });
});

test('jobs lists a page and says that there is more, or lists them all', async () => {
  await system.send(Array.from({ length: 105 }, (_, i) => dollarSteps(`many-${i}`, 1, { project_id: 'many' })).flat());
  const page = await operator.cli('jobs', '--project', 'many', '--limit', '3');
  expect(page.stdout.match(/^many-\d+ .* succeeded +settled .* \$1\.00 +\$0\.00$/gm)).toHaveLength(3);
  expect(page.stderr).toContain('--all');
  const all = await operator.json('jobs', '--project', 'many', '--all');
  expect(new Set(all.data.map(({ id }) => id)).size).toBe(105);
});

test('a watched job is printed as it changes, until it is settled', async () => {
  const events = dollarSteps('watched', 2);
  await system.send(events.slice(0, 2));
  const watch = operator.begin('jobs', 'watched', '--watch', '--json');
  await watch.printed(/\n/);
  await system.send(events);
  const { code, stdout } = await watch.ended;
  const seen = stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line).billing);
  expect([code, seen[0].accrued, seen.at(-1).charged]).toEqual([0, '1.00', '2.00']);
});

test('explain shows the lost steps and what each charge pays for', async () => {
  await operator.cli('send', example('guide-failure.jsonl'));
  await system.idle();
  const { stdout } = await operator.cli('explain', 'ftjob-guide-failure');
  expect(stdout).toMatch(/1h 00m 00s +lost +\$100\.00 .*steps 5 to 6/);
  expect(stdout).toMatch(/ch-ftjob-guide-failure-1 +\$200\.00 .*4 steps/);
  expect(await operator.cli('explain', 'a/b?c')).toMatchObject({ code: 2, stderr: 'There is no job "a/b?c".\n' });
});

test('a refused message is printed, mended and sent again, and so leaves the list', async () => {
  const events = dollarSteps('mended', 1);
  await system.send([events[0], { ...events[1], duration_ms: undefined, duration: 36_000 }, events[2]]);
  const listed = await operator.json('attention', '--kind', 'refused');
  expect(listed).toMatchObject({ code: 1, data: [{ job_id: 'mended' }] });

  const { stdout } = await operator.cli('attention', 'message', listed.data[0].id);
  await operator.cli('send', fileOf(stdout.replace('"duration"', '"duration_ms"')));
  await system.idle();
  expect(await charged('mended')).toBe('1.00');
  expect(await operator.json('attention', '--kind', 'refused')).toMatchObject({ code: 0, data: [] });
});

test('an item that is dismissed leaves the list', async () => {
  await system.send(caseEvents('unpriced-grader', 'unpriced'));
  const { stdout } = await operator.cli('attention', '--kind', 'held');
  expect(stdout).toMatch(/held: job unpriced.*\n.*no price.*\n +To do: Add the price/);
  expect(await operator.cli('attention', 'dismiss', /Id: '(.*)'/.exec(stdout)[1])).toMatchObject({ code: 0 });
  expect((await system.get('/billing/attention?kind=held')).data).toEqual([]);
});

test('audit exits 0 for a clean job, 1 for a finding and 2 for a job that it could not audit', async () => {
  const careless = dollarSteps('careless', 100).map((event) => ({ ...event, ...(event.step && { duration_ms: 36 }) }));
  await system.send([...dollarSteps('clean', 2), ...careless]);
  const [clean, flagged, missing, none] = await Promise.all([
    operator.cli('audit', 'clean'),
    operator.cli('audit', 'careless'),
    operator.json('audit', 'clean', 'nobody'),
    operator.cli('audit'),
  ]);
  expect(clean.code).toBe(0);
  expect(flagged).toMatchObject({ code: 1, stdout: expect.stringContaining('careless: suspect:') });
  expect(missing).toMatchObject({ code: 2, audits: [{ job_id: 'clean' }], failed: [{ job_id: 'nobody' }] });
  expect(none).toMatchObject({ code: 2, stderr: expect.stringContaining('--all') });
});

test('redrive moves dead letters back, but commands only when they are named', async () => {
  const bury = (queue, body) =>
    system.sqs.send(
      new SendMessageCommand({ QueueUrl: system.deadLetterUrls[queue], MessageBody: JSON.stringify(body) }),
    );
  await bury('events', dollarSteps('redriven', 3));
  await bury('commands', { id: '1', command: 'cancel', job_id: 'redriven', reason: 'customer' });
  expect((await operator.cli('redrive')).stdout).toContain('events: 1 message moved back');
  await system.idle();
  expect(await charged('redriven')).toBe('3.00');
  expect(await queueDepth(system.sqs, system.queueUrls.commands)).toMatchObject({ visible: 0 });
  expect(await operator.json('redrive', 'commands')).toMatchObject({ code: 0, queues: [{ moved: 1 }] });
});

test('a key is made, sees its own project only, and stops working once revoked', async () => {
  await system.send(dollarSteps('own', 1, { project_id: 'customer' }));
  const made = await operator.cli('keys', 'create', '--project', 'customer', '--name', 'CI');
  const key = made.stdout.trim();
  expect((await operator.json('jobs', '--key', key)).data).toMatchObject([{ id: 'own' }]);
  const listed = await operator.cli('keys');
  expect(listed.stdout).not.toContain(key);
  expect(await operator.cli('keys', 'revoke', key)).toMatchObject({
    code: 2,
    stderr: expect.not.stringContaining(key),
  });
  await operator.cli('keys', 'revoke', /^(\S+) +project customer +CI/m.exec(listed.stdout)[1]);
  expect(await operator.cli('jobs', '--key', key)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('revoked'),
  });
});

test('reconcile settles what has waited a day', async () => {
  await system.send(caseEvents('missing-step', 'gap'));
  system.setTime('2026-01-21T01:00:00Z');
  expect(await operator.json('reconcile')).toMatchObject({ code: 0, charges_made: 1, failed: [] });
  expect(await charged('gap')).toBe('200.00');
});
