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
  expect((await remedy('rebill', '--project', 'proj-2')).stdout).toMatch(
    /proj-1 .* -\$10.00 .*proj-2 .* \$10.00 .*Done/s,
  );
  expect(await remedy('resolve', '--action', 'write_off')).toMatchObject({
    code: 2,
    stderr: 'The job has no hold and no flag.\n',
  });
});
