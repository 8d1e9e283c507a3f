/** One measurement of a meter at a step. */
export interface Point {
  step: number;
  value: number;
}

/** A quantity's expected value, and the standard deviation of that figure. */
export interface Expectation {
  mean: number;
  deviation: number;
}

/** Until the steps show their own scatter, it is taken to be this much of their mean. */
const USUAL_SCATTER = 0.15;
/** A change over the steps so far of much more than this part of their mean needs many steps to be believed. */
const USUAL_CHANGE = 0.1;
/** The trend fades: however long the job runs on, it adds what this many times the steps so far would undamped. */
const REACH = 2;
/** How far the level may wander, in ways that the past does not show, while the job doubles in length. */
const DRIFT = 0.07;
/** The first steps are left out, since a warm-up would pass for a trend. */
const WARM_UP = 0.2;
/** A falling trend is not followed below this much of the level so far. */
const LOWEST_LEVEL = 0.25;

/** A damped linear trend. Gives the mean of the steps after `from`, up to `to`. `all` is in order, and not empty. */
export function trendOf(all: readonly Point[]): (from: number, to: number) => Expectation {
  const latest = all.at(-1)?.step ?? 1;
  const points = all.slice(Math.floor(WARM_UP * all.length)).map(({ step, value }) => ({ x: step / latest, value }));
  const count = points.length;
  const middle = meanOf(points.map(({ x }) => x));
  const level = meanOf(points.map(({ value }) => value));
  const spread = count * meanOf(points.map(({ x }) => (x - middle) ** 2));
  const together = count * meanOf(points.map(({ x, value }) => (x - middle) * (value - level)));
  const fitted = spread > 0 ? together / spread : 0;
  const residual = count * meanOf(points.map(({ x, value }) => (value - level - fitted * (x - middle)) ** 2));
  const scatter = (residual + (USUAL_SCATTER * level) ** 2) / Math.max(count - 1, 1);
  // Least squares, drawn towards no slope as far as the scatter leaves it in doubt.
  const slopeVariance = level > 0 ? 1 / (spread / scatter + 1 / (USUAL_CHANGE * level) ** 2) : 0;
  const slope = level > 0 ? (together / scatter) * slopeVariance : 0;

  return (from, to) => {
    const ahead = (from + to + 1) / 2 / latest - 1;
    const reach = 1 - middle + (ahead > 0 ? REACH * (1 - Math.exp(-ahead / REACH)) : ahead);
    const mean = Math.max(level + slope * reach, LOWEST_LEVEL * level);
    const drift = (DRIFT * mean) ** 2 * Math.log2(1 + (to - from) / latest);
    return { mean, deviation: Math.sqrt(scatter / count + scatter / (to - from) + slopeVariance * reach ** 2 + drift) };
  };
}

export function meanOf(values: readonly number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}
