/* `rft-billing`. It needs aws-cdk-lib and constructs, which the package's other entries do not. */
export type { PriceBookInput } from '../core/pricing/price-book.ts';
export type { GradersBilled } from '../core/settlement/terms.ts';
export type { RftBillingProps } from '../infra/props.ts';
export { RftBilling } from '../infra/rft-billing.ts';
