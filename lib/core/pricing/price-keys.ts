/*
 * The keys that a job's prices are kept under. An attempt may have dimensions that no price names, such as its node's
 * name. Its usage is then priced under a general key, which has only the dimensions that prices do name, so that a job's
 * record does not grow with its attempts.
 */
import { type Hardware, keyOnAttempt, type MeterKey, meterOf, priceKeyOf } from '../metering/meters.ts';

/** Marks a general key. No dimension can have this name. */
const ANY_OTHERS = '*';

/** A named dimension that the attempt lacks has an empty value, so a general key says which names it was made for. */
export function generalKeyOf(key: MeterKey, named: readonly string[]): MeterKey {
  const { ofAttempt, gpus } = meterOf(key);
  const pairs = [ANY_OTHERS, ...named].map((name) => [name, Object.hasOwn(ofAttempt, name) ? ofAttempt[name] : '']);
  return priceKeyOf(keyOnAttempt(key, { gpus, dimensions: Object.fromEntries(pairs) }));
}

/** Whether a price that is kept under `priceKey` can apply to an attempt on this hardware. */
export function appliesOn(priceKey: MeterKey, hardware: Hardware): boolean {
  const { [ANY_OTHERS]: marker, ...named } = meterOf(priceKey).ofAttempt;
  const key = keyOnAttempt(priceKey, hardware);
  return (marker === undefined ? priceKeyOf(key) : generalKeyOf(key, Object.keys(named))) === priceKey;
}
