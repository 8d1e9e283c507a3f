/* Loads the product with one safeguard cut out of its source, and prints a seed that notices, or null. */
import { registerHooks } from 'node:module';
import { CHECKS } from './checks.ts';
import { MUTATIONS } from './safeguards/index.ts';

const MOST_SEEDS = {
  queue: 1000,
  budgets: 1000,
  workers: 1000,
  honest: 10_000,
  misreported: 3000,
  running: 1000,
  books: 1000,
  usage: 300,
  business: 300,
  topUps: 300,
  corrections: 10_000,
};
const [name, likelySeed] = process.argv.slice(2);
const { file, cut, put, check = 'queue', isLikely = () => true } = MUTATIONS[name];
let isApplied = false;
registerHooks({
  load(url, context, next) {
    const module = next(url, context);
    if (!url.endsWith(file)) return module;
    isApplied = String(module.source).includes(cut);
    return { ...module, source: String(module.source).replace(cut, put) };
  },
});
const run = await CHECKS[check]();
if (!isApplied) throw new Error(`${file} no longer holds: ${cut}`);

/** A crash does not count: it would show only that the cut left the source broken. */
async function failsAnInvariant(seed) {
  try {
    await run(seed);
    return false;
  } catch (error) {
    return error.code === 'ERR_ASSERTION';
  }
}

// Any change to the order of the product's calls changes what a seed does, so the recorded one may no longer do.
const likelySeeds = Array(20 * MOST_SEEDS[check])
  .keys()
  .filter(isLikely)
  .take(MOST_SEEDS[check]);
for (const seed of [Number(likelySeed), ...likelySeeds]) {
  if (!(await failsAnInvariant(seed))) continue;
  console.log(seed);
  process.exit(0);
}
console.log(null);
