export const ROLES = ['operator', 'platform', 'customer', 'project', 'job'] as const;
export type Role = (typeof ROLES)[number];

/** Who holds the key of a request. */
export interface Caller {
  keyId: string;
  keyName: string | null;
  role: Role;
  /** Only a project's key has one. */
  projectId: string | null;
  /** Whose invoices, credit and balance it sees: a customer's key has one, and a project's that is its own customer. */
  customerId: string | null;
  /** Only a job's key has one. */
  jobId: string | null;
  /** The customers whose jobs and charges it sees; for a project's key, only those of its project. */
  payerIds: readonly string[];
  readOnly: boolean;
  expiresAt: number | null;
}
