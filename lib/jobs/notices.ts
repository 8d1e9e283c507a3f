import type { Facts } from '../core/events/job-log.ts';
import { countSteps } from '../core/lineage/position.ts';
import { activityOf, highest } from '../core/lineage/reports.ts';
import { describeMissing } from '../core/settlement/obstacles.ts';
import type { Settlement } from '../core/settlement/settlement.ts';
import type { Standing } from '../core/settlement/standing.ts';
import type { JobRecord, Notice } from './store/records.ts';

export type Finding = Pick<Notice, 'kind' | 'code' | 'reason'>;

export function isFromAudit({ kind }: Finding): boolean {
  return kind === 'mismatch' || kind === 'suspect';
}

/** A finding that was known already keeps its age, and stays dismissed. */
export function asNotices(findings: readonly Finding[], before: readonly Notice[], now: number): Notice[] {
  return findings.map((finding) => {
    const known = before.find(({ kind, code }) => kind === finding.kind && code === finding.code);
    return { ...(known ?? { since: now }), ...finding };
  });
}

export function billingFindings({ reviews, account }: Settlement, standing: Standing): Finding[] {
  const findings: Finding[] = standing.held.map(({ cause, reason }) => ({ kind: 'held', code: cause, reason }));
  if (standing.state === 'waiting') {
    const code = String(account.waiting.at(-1)?.turn ?? 'created');
    findings.push({ kind: 'waiting', code, reason: `Billing waits for ${standing.missing.join(', ')}.` });
  }
  const without = reviews.find(({ obstacle }) => !obstacle)?.claim.missingSteps ?? [];
  if (without.length > 0) {
    const reason = `Billed without ${describeMissing([], without).join(', ')}, which never came.`;
    findings.push({ kind: 'gave_up', code: String(countSteps(account.givenUp)), reason });
  }
  return findings;
}

export function lastHeardAt(record: JobRecord, facts: Facts): number {
  const ownEvents = highest([facts.created?.time ?? 0, ...facts.pauses.keys(), ...facts.resumes.keys()]);
  return Math.max(ownEvents, record.lastPhaseAt, activityOf(facts).heard) || record.createdAt;
}

export function silence(heardAt: number): Finding {
  const reason = `Neither paused nor finished, and nothing reported since ${new Date(heardAt).toISOString()}.`;
  return { kind: 'silent', code: String(heardAt), reason };
}
