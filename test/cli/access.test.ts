import { afterAll, expect, test } from 'vitest';
import { serveJson } from '../integrations/loopback-server.ts';
import { startSystem } from '../support/system.ts';
import { beside, dollarSteps } from './command.ts';

const system = await startSystem();
const { cli, json } = beside(system);
afterAll(() => system.stop());

test('a key is made with permissions, is listed with them, and is told which one it lacks', async () => {
  const made = await cli(
    'keys',
    'create',
    '--operator',
    '--permissions',
    'keys, customers',
    '--permissions',
    'credits',
  );
  expect((await cli('keys')).stdout).toContain('an operator (changes only customers, credits, keys)');
  const refused = await cli('reconcile', '--key', made.stdout.trim());
  expect([refused.code, refused.stderr]).toEqual([2, expect.stringContaining('the permission "attention"')]);
});

test('an endpoint is added, shown as disabled after a 410, enabled and removed', async () => {
  const { id, events } = await json('webhooks', 'add', await serveJson(() => [410]), '--events', 'charge.created');
  expect(events).toEqual(['charge.created']);
  await system.send(dollarSteps('job', 1));
  expect((await cli('webhooks')).stdout).toMatch(/Status +disabled since .*\nLast error +It answered 410/);
  expect((await cli('attention')).stdout).toContain('webhook: an endpoint');
  expect(await json('webhooks', 'enable', id)).toMatchObject({ status: 'enabled' });
  await cli('webhooks', 'remove', id);
  expect((await system.get('/billing/webhook_endpoints')).data).toEqual([]);
});
