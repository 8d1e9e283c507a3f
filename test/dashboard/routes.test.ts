import { globSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { inMemoryApi } from '../api/in-memory-api.ts';

test('each route that a page or a button needs exists, since a misspelt one would hide it from every key', async () => {
  const { routes } = await (await inMemoryApi()).get('/billing/me');
  const source = globSync('lib/dashboard/page/**/*.{ts,tsx}').map((file) => readFileSync(file, 'utf8'));
  const needed = source.join().match(/(?<=['"])(GET|POST|DELETE) \/[^'"]+/g);
  expect(needed.length).toBeGreaterThan(30);
  expect(needed.filter((route) => !routes.includes(route))).toEqual([]);
});
