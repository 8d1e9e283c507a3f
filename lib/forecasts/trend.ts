/** One measurement of a quantity: a step's milliseconds, or its tokens of one kind. */
export interface Point {
  step: number;
  value: number;
}

/** A quantity's expected mean over some steps, and the standard deviation of that figure. */
export interface Expectation {
  mean: number;
  deviation: number;
}

/** How a quantity moves, where 1 is the latest step measured. */
type Curve = (progress: number) => number;

/*
 * Steps slow down as the model's answers grow, and nobody knows beforehand whether that goes on, tapers or stops. So
 * each of these curves is fitted, and counts as far as the steps so far bear it out.
 */
const FAMILIES: { prior: number; curves: Curve[] }[] = [
  { prior: 0.2, curves: [() => 0] },
  { prior: 0.3, curves: [(x) => x] },
  { prior: 0.15, curves: [Math.sqrt, (x) => Math.log(x + 0.05)] },
  { prior: 0.2, curves: [0.1, 0.25, 0.5, 1, 2].map((pace) => (x) => 1 - Math.exp(-x / pace)) },
  // A warm-up that ends, or a restart on other hardware.
  { prior: 0.15, curves: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8].map((at) => (x) => Number(x > at + 1e-9)) },
];

/** Neighbouring steps resemble each other, so a long job is judged by this many averages and not by every step. */
const MOST_BINS = 20;
const FEWEST_FOR_A_CURVE = 4;
/** Until the steps show their own scatter, it is taken to be this much of their mean. */
const USUAL_SCATTER = 0.15;
/** How far the level may wander, in ways that the past does not show, while the job doubles in length. */
const DRIFT = 0.06;
/** A change over the steps so far of much more than this part of their mean needs many steps to be believed. */
const USUAL_CHANGE = 0.3;
/** A trend is followed to this many times the steps so far, and is level from there on. */
const FURTHEST_REACH = 3;
/** A falling curve is not followed below this much of the level so far. */
const LOWEST_LEVEL = 0.25;
const SAMPLES_AHEAD = 16;

interface Fit {
  curve: Curve;
  logWeight: number;
  slope: number;
  curveMean: number;
  curveSpread: number;
  variance: number;
}

/** Gives the expected mean over the steps after `from`, up to `to`. `points` is in order, and not empty. */
export function trendOf(points: readonly Point[]): (from: number, to: number) => Expectation {
  const bins = binned(points);
  const latest = points.at(-1)?.step ?? 1;
  const level = meanOf(points.map(({ value }) => value));
  const families = bins.length < FEWEST_FOR_A_CURVE ? FAMILIES.slice(0, 1) : FAMILIES;
  const fits = families.flatMap(({ prior, curves }) =>
    curves.map((curve) => fit(bins, latest, curve, prior / curves.length, points.length)),
  );
  const best = Math.max(...fits.map(({ logWeight }) => logWeight));
  const weights = fits.map(({ logWeight }) => Math.exp(logWeight - best));
  const weighted = (values: number[]): number => sumOf(values.map((v, i) => v * (weights[i] ?? 0))) / sumOf(weights);

  return (from, to) => {
    const ahead = Array.from(
      { length: SAMPLES_AHEAD },
      (_, i) => from + 0.5 + ((i + 0.5) * (to - from)) / SAMPLES_AHEAD,
    );
    const binsAhead = ((to - from) * bins.length) / points.length;
    const guesses = fits.map(({ curve, slope, curveMean, curveSpread, variance }) => {
      const reach = meanOf(ahead.map((step) => curve(Math.min(step / latest, FURTHEST_REACH)))) - curveMean;
      const leverage = curveSpread > 0 ? reach ** 2 / curveSpread : 0;
      return {
        mean: Math.max(level + slope * reach, LOWEST_LEVEL * level),
        variance: variance * (1 / bins.length + leverage + 1 / binsAhead),
      };
    });
    const mean = weighted(guesses.map((guess) => guess.mean));
    const unsure = weighted(guesses.map((guess) => guess.variance + (guess.mean - mean) ** 2));
    return { mean, deviation: Math.sqrt(unsure + (DRIFT * mean) ** 2 * Math.log2(1 + (to - from) / latest)) };
  };
}

/** Least squares, weighted by the marginal likelihood under Zellner's g-prior. */
function fit(bins: readonly Point[], latest: number, curve: Curve, prior: number, pointCount: number): Fit {
  const n = bins.length;
  const xs = bins.map(({ step }) => curve(step / latest));
  const curveMean = meanOf(xs);
  const level = meanOf(bins.map(({ value }) => value));
  const curveSpread = sumOf(xs.map((x) => (x - curveMean) ** 2));
  const spread = sumOf(bins.map(({ value }) => (value - level) ** 2));
  const together = sumOf(bins.map(({ value }, i) => (value - level) * ((xs[i] ?? 0) - curveMean)));
  const isFlat = curveSpread === 0;
  const slope = isFlat ? 0 : together / curveSpread;
  const residual = Math.max(spread - slope * together, 0);
  const g = n * n;
  const evidence = ((n - 2) * Math.log(1 + g) - (n - 1) * Math.log(1 + (g * residual) / spread)) / 2;
  const usualVariance = ((USUAL_SCATTER * level) ** 2 * n) / pointCount;
  const variance = (residual + usualVariance) / Math.max(n - (isFlat ? 2 : 3), 0.5);
  const believed = curveSpread * ((USUAL_CHANGE * level) / (Math.max(...xs) - Math.min(...xs))) ** 2;
  return {
    curve,
    logWeight: Math.log(prior) + (isFlat || spread === 0 ? 0 : evidence),
    slope: slope === 0 ? 0 : (slope * believed) / (believed + variance),
    curveMean,
    curveSpread,
    variance,
  };
}

function binned(points: readonly Point[]): Point[] {
  const count = Math.min(points.length, MOST_BINS);
  return Array.from({ length: count }, (_, bin) => {
    const edge = (index: number): number => Math.round((index * points.length) / count);
    const own = points.slice(edge(bin), edge(bin + 1));
    return { step: meanOf(own.map(({ step }) => step)), value: meanOf(own.map(({ value }) => value)) };
  });
}

function sumOf(values: readonly number[]): number {
  return values.reduce((sum, value) => sum + value, 0);
}

export function meanOf(values: readonly number[]): number {
  return sumOf(values) / values.length;
}
