import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createProgram } from '../../lib/cli/program.ts';
import { readPriceBook } from '../../lib/input/price-book.ts';
import { example, fileOf, ROOT, run, runJson } from './command.ts';

const page = (name) => readFileSync(join(ROOT, 'docs', name), 'utf8');
const block = (name, language) => page(name).split(`\`\`\`${language}\n`)[1].split('```')[0];

test('the bill in the README is the one that is printed', async () => {
  expect((await run(['bill', example('guide-failure.jsonl')])).stdout).toBe(block('../README.md', 'text'));
});

test("the manual's job comes to $50.00, and is refused as shown once a field is misspelt", async () => {
  const input = block('events.md', 'jsonl');
  expect(await runJson(['bill', '-'], { input })).toMatchObject({ code: 0, jobs: [{ billing: { charged: '50.00' } }] });
  const { stderr } = await run(['bill', '-'], { input: input.replace('duration_ms', 'duration') });
  expect(stderr).toContain(block('events.md', 'text').replace('run.jsonl', '-'));
});

test("the manual's price book is valid, and is refused as shown once a field is misspelt", () => {
  const text = block('prices.md', 'jsonc');
  expect(readPriceBook(text, 'prices.json').book.projects.size).toBe(1);
  expect(() => readPriceBook(text.replace('per_hour', 'per_huor'), 'prices.json')).toThrow(
    block('prices.md', 'text').trim(),
  );
});

test("the manual's job comes to what it says under the manual's price book", async () => {
  const args = ['bill', '-', '--prices', fileOf(block('prices.md', 'jsonc'), 'prices.json')];
  const [{ charges }] = (await runJson(args, { input: block('prices.md', 'jsonl') })).jobs;
  expect(charges.map(({ amount }) => amount).sort()).toEqual(['15.00', '3.00', '48.00']);
});

test.each([
  ['hours', [1.25 * 40, 1 * 3 + 2 * 0.3 + 0.2 * 3.75 + 0.2 * 15, 2 * 1.5 + 0.2 * 7.5]],
  ['gpu-hours', [2 * 8 * 6, 1.5 * 4 * 11]],
  ['tokens', [25 * 0.9 * 0.8, 30 * 1.2 * 0.8]],
])('the example of selling by %s comes to its bill', async (name, amounts) => {
  const args = ['bill', example(`selling/${name}.jsonl`), '--prices', example(`selling/${name}.prices.json`)];
  const [{ charges, billing }] = (await runJson(args)).jobs;
  const charged = charges.map(({ amount }) => amount).filter((amount) => amount !== '0.00');
  expect([billing.state, charged.sort()]).toEqual(['settled', amounts.map((amount) => amount.toFixed(2)).sort()]);
});

test('the manual names every option of every command', () => {
  const flags = (command) => [
    ...command.options.map(({ long, short }) => short ?? long),
    ...command.commands.flatMap(flags),
  ];
  const all = createProgram(() => {}).commands.flatMap(flags);
  expect(all.filter((flag) => !page('commands.md').includes(flag))).toEqual([]);
});
