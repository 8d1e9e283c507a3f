// Prints the forecast's accuracy on simulated jobs: node test/forecasts/measure-forecast.ts [SEED] [SHARE_DONE]
import { measure, SHAPES, summary } from './simulated-runs.ts';

const [seed = 2026, share = 1 / 3] = process.argv.slice(2).map(Number);
const results = Object.keys(SHAPES).map((shape) => [shape, measure(shape, { seed, share, runs: 250 })]);
const inPercent = (figures) =>
  Object.fromEntries(Object.entries(figures).map(([name, value]) => [name, Math.round(value * 1000) / 10]));
const all = results.flatMap(([, each]) => each);
console.table(Object.fromEntries([...results, ['all', all]].map(([shape, each]) => [shape, inPercent(summary(each))])));
