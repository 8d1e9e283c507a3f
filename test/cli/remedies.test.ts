import { expect, onTestFinished, test } from 'vitest';
import { startSystem } from '../support/system.ts';
import { beside, dollarSteps } from './command.ts';

test('a remedy is tried, carried out and refused from the command line', async () => {
  const system = await startSystem();
  onTestFinished(system.stop);
  await system.send(dollarSteps('job-1', 10));
  const remedy = (name, ...flags) => beside(system).cli(name, 'job-1', '--id', name, '--note', 'Ticket 9', ...flags);

  expect((await remedy('refund', '--amount', '4', '--dry-run')).stdout).toMatch(/Refund.* -\$4.00 .*dry run/s);
  expect((await system.get('/fine_tuning/jobs/job-1')).billing.charged).toBe('10.00');
  expect(await remedy('rebill', '--project', 'Proj-1')).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/Did you mean "proj-1".*Nothing was done/),
  });
  expect((await remedy('rebill', '--project', 'proj-2', '--yes')).stdout).toMatch(
    /proj-1 .* -\$10.00 .*proj-2 .* \$10.00 .*Done/s,
  );
  expect(await remedy('resolve', '--action', 'write_off')).toMatchObject({
    code: 2,
    stderr: 'The job has no hold and no flag.\n',
  });
});

test('finance sees a refund on the invoice, may void that invoice after another, and is told of a misspelt name', async () => {
  const system = await startSystem();
  onTestFinished(system.stop);
  const { cli } = beside(system);
  const refund = (id) => system.post('/billing/jobs/job-1/refund', { id, amount: '2.00', note: 'Sorry' });
  await system.send(dollarSteps('job-1', 10));
  await refund('first');
  system.setTime('2026-02-03T00:00:00Z');
  await system.post('/billing/reconcile');
  await refund('second');

  const [shown, voided, ...mistyped] = await Promise.all([
    cli('invoices', 'show', 'inv-proj-1-0001'),
    cli('invoices', 'mark', 'void', 'inv-proj-1-0001'),
    cli('receivables', '--customer', 'Proj-1'),
    cli('receivables', '--project', 'Proj-1'),
    cli('invoices', 'list', '--customer', 'Proj-1'),
    cli('credits', 'list', '--customer', 'Proj-1'),
  ]);
  expect(shown.stdout).toMatch(/\$10\.00\n.*Refund.* -\$2\.00\n +Subtotal +\$8\.00/);
  expect(voided).toMatchObject({ code: 0, stdout: expect.stringMatching(/void.*Amount due +\$0\.00/s) });
  for (const { stderr } of mistyped) expect(stderr).toContain('Proj-1');
}, 60_000);
