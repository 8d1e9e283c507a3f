import type { TargetOptions } from './target.ts';

export interface PayerOptions extends TargetOptions {
  project?: string;
  customer?: string;
}

export function payerQuery({ project, customer }: PayerOptions) {
  return { project_id: project, customer_id: customer };
}
