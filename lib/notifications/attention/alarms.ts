/* A job's key in the attention index ends with the kinds of its items, so that the alarms' counts read no record. */
import { MINUTE_MS } from '../../core/time.ts';
import type { AttentionItem } from './items.ts';

type Item = AttentionItem & { kind: string };

/** Events often overtake one another by moments, and that is no cause to wake anyone. */
const WAIT_WORTH_AN_ALARM_MS = 15 * MINUTE_MS;

/** Each kind with the time from which it counts, such as `held:0 waiting:1767225600000`. */
export function alarmsText(items: readonly Item[]): string {
  const from = new Map<string, number>();
  for (const { kind, since, dismissedUntil = 0 } of items) {
    const own = Math.max(dismissedUntil, kind === 'waiting' ? since + WAIT_WORTH_AN_ALARM_MS : 0);
    from.set(kind, Math.min(own, from.get(kind) ?? own));
  }
  return [...from].map((entry) => entry.join(':')).join(' ');
}

export function alarmingKinds(text: string, now: number): string[] {
  return text.split(' ').flatMap((entry) => {
    const [kind = '', from] = entry.split(':');
    return Number(from) <= now ? kind : [];
  });
}
