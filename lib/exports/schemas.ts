/* `rft-billing/schemas`: what goes in and what comes out, as zod schemas and their types. */

export { type Command, commandSchema } from '../core/events/command.ts';
export { type EventInput, eventSchema, type JobEvent, type UsageEvent } from '../core/events/schema.ts';
export { type PriceBookInput, priceBookSchema } from '../core/pricing/price-book.ts';
export { type Charge, chargeSchema, type JobCharge, jobChargeSchema } from '../core/settlement/charge.ts';
export { type Job, jobSchema } from '../core/settlement/job.ts';
