export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[Math.floor((sorted.length - 1) / 2)] + sorted[Math.floor(sorted.length / 2)]) / 2;
}

export function rounded(value) {
  return typeof value === 'number' ? Number(value.toPrecision(3)) : value;
}

/** The median, then the lowest and the highest. */
export function withSpread(values) {
  return `${rounded(median(values))} (${rounded(Math.min(...values))} to ${rounded(Math.max(...values))})`;
}

export async function millisecondsOf(work) {
  const startedAt = performance.now();
  await work();
  return performance.now() - startedAt;
}

/** This process's own time, which other work on the machine adds little to. */
export async function cpuMillisecondsOf(work) {
  const before = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

/** Runs each contender once a round, so that a busy moment falls on all alike. Gives each one's results. */
export async function interleaved(rounds, contenders) {
  const results = Object.fromEntries(Object.keys(contenders).map((name) => [name, []]));
  for (let round = 0; round < rounds; round++) {
    const inTurn = round % 2 ? Object.entries(contenders).reverse() : Object.entries(contenders);
    for (const [name, run] of inTurn) results[name].push(await run(round));
  }
  return results;
}
