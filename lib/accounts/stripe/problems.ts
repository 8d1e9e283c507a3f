import Stripe from 'stripe';

/** What an operator must mend. Trying again at once would not help. */
export class StripeProblem extends Error {}

/** What to tell an operator about an error, unless it is one that passes by itself. */
export function problemIn(error: unknown): string | undefined {
  if (error instanceof StripeProblem) return error.message;
  const { StripeInvalidRequestError, StripeAuthenticationError, StripePermissionError } = Stripe.errors;
  if (error instanceof StripeAuthenticationError) return 'Stripe does not accept the key in the secret.';
  const isRefusal = error instanceof StripeInvalidRequestError || error instanceof StripePermissionError;
  return isRefusal ? `Stripe refused it: ${error.message.replace(/\.?$/, '.')}` : undefined;
}

/** Undefined where Stripe has no such object. */
export async function unlessMissing<Result>(request: Promise<Result>): Promise<Result | undefined> {
  try {
    return await request;
  } catch (error) {
    if (error instanceof Stripe.errors.StripeInvalidRequestError && error.statusCode === 404) return undefined;
    throw error;
  }
}
