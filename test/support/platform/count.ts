/* What the simulated platform says that some work costs. It shares no code with billing, and keeps its own prices. */
import { CUSTOMER, decimal, payerOf } from './tariffs.ts';

export const msOf = (work) => work.reduce((sum, { duration_ms }) => sum + duration_ms, 0);
const sumOf = (entries, quantity) => entries.reduce((sum, entry) => sum + BigInt(quantity(entry) ?? 0), 0n);
const groupsOf = (entries, key) => [...Map.groupBy(entries, key)];

/** `work` is a list of `{ report, worker }`. Each price that it uses is one line, rounded once. */
export function countOf(work, tariff, projectId) {
  const isUnderContract = payerOf(tariff, projectId) === CUSTOMER.id;
  const hasOwnPrice = isUnderContract && tariff.contractPerHour;
  const listShare = 1000n - ((isUnderContract && tariff.discount) || 0n);
  /** In the currency's smallest unit, with a half rounded up. */
  function rounded(quantityTimesPrice, per, share = listShare) {
    const divisor = per * 1000n * 1000n;
    return (2n * quantityTimesPrice * share * 10n ** BigInt(tariff.places) + divisor) / (2n * divisor);
  }

  const reports = work.map(({ report }) => report);
  const seconds = BigInt(msOf(reports)) / 1000n;
  function computeLines() {
    if (hasOwnPrice) return [rounded(seconds * tariff.contractPerHour, 3600n, 1000n)];
    if (!tariff.perGpuHour) return [rounded(seconds * tariff.perHour, 3600n)];
    return groupsOf(work, ({ worker }) => worker.gpu).map(([gpu, own]) => {
      const gpuSeconds = sumOf(own, ({ report, worker }) => report.duration_ms * worker.gpus) / 1000n;
      return rounded(gpuSeconds * tariff.perGpuHour[gpu], 3600n);
    });
  }

  const tokens = {};
  const graderLines = tariff.graders.flatMap((grader) => {
    const used = reports
      .flatMap(({ graders = [] }) => graders)
      .filter(({ model }) => [grader.model, grader.alias].includes(model));
    if (used.length > 0) tokens[grader.model] = tokensIn(used);
    return groupsOf(used, ({ dimensions }) => dimensions?.service_tier ?? 'standard').map(([tier, own]) => {
      const { prompt_tokens, cached_tokens, completion_tokens, cache_write_tokens: written = 0 } = tokensIn(own);
      const counts = [prompt_tokens - cached_tokens - written, cached_tokens, completion_tokens, written];
      return rounded(
        grader[tier].reduce((sum, price, at) => sum + price * BigInt(counts[at]), 0n) * (1000n + (tariff.markup ?? 0n)),
        1000n * 1_000_000n,
        tariff.discountSparesGraders ? 1000n : listShare,
      );
    });
  });

  const usage = reports.flatMap((report) => report.usage ?? []);
  const meterLines = groupsOf(usage, ({ dimensions }) => dimensions?.size).map(([size, own]) => {
    const quantity = sumOf(own, (entry) => entry.quantity);
    return size
      ? rounded(quantity * tariff.perSandboxHour[size], 3600n)
      : rounded(quantity * tariff.perMillionTrained, 1_000_000n);
  });

  const amountOf = (lines) =>
    decimal(
      sumOf(lines, (line) => line),
      tariff.places,
    );
  const total = amountOf([...computeLines(), ...graderLines, ...meterLines]);
  // Each line of time drops its own part of a second.
  const byLine = groupsOf(work, ({ worker }) => !hasOwnPrice && tariff.perGpuHour && worker.gpu);
  const shownSeconds = sumOf(byLine, ([, own]) => Math.floor(msOf(own.map(({ report }) => report)) / 1000));
  return { seconds: Number(shownSeconds), tokens, total, compute: amountOf(computeLines()) };
}

function tokensIn(entries) {
  const [prompt_tokens, cached_tokens, completion_tokens] = ['prompt_tokens', 'cached_tokens', 'completion_tokens'].map(
    (count) => Number(sumOf(entries, (entry) => entry[count])),
  );
  const cache_write_tokens = Number(sumOf(entries, (entry) => entry.cache_write_tokens));
  const total_tokens = prompt_tokens + completion_tokens;
  return {
    prompt_tokens,
    cached_tokens,
    completion_tokens,
    total_tokens,
    ...(cache_write_tokens && { cache_write_tokens }),
  };
}
