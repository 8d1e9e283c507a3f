import type { Target } from '../../target.ts';

export interface Finding {
  /** Only a fault changes the exit code. A check that does not apply to this kind of system is skipped. */
  status: 'ok' | 'warning' | 'fault' | 'skipped';
  found: string;
  cure?: string;
}

export type Check = (target: Target) => Promise<Finding>;

export const NEEDS_STACK: Finding = { status: 'skipped', found: 'Only for a deployment that is named with --stack.' };
