import { GetSecretValueCommand, type SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import pThrottle from 'p-throttle';
import Stripe from 'stripe';
import { FUNCTIONS } from '../../platform/topology.ts';

/** What an operator must mend. Trying again at once would not help. */
export class StripeProblem extends Error {}

/** Gives a client for one invoice's work, with the key in this secret. */
export type ConnectToStripe = (secretId: string) => Promise<Stripe>;

/** Stripe allows each endpoint 25 requests a second, and an invoice calls each endpoint about once. */
const INVOICES_A_SECOND = 20;
const TIME_TO_ANSWER_MS = 30_000;
const KEY = /\b[sr]k_(?:live|test)_\w+/;
const OPERATOR_ERRORS = ['ResourceNotFoundException', 'AccessDeniedException', 'InvalidRequestException'];

/** The secret is read for every invoice, so that a rotated key is used at once. Retrying is left to the queue. */
export function stripeConnector(secrets: SecretsManagerClient, config: Stripe.StripeConfig = {}): ConnectToStripe {
  const limit = INVOICES_A_SECOND / FUNCTIONS['send-to-stripe'].trigger.maxConcurrency;
  return pThrottle({ limit, interval: 1000, strict: true })(
    async (secretId: string) =>
      new Stripe(await readKey(secrets, secretId), {
        maxNetworkRetries: 0,
        timeout: TIME_TO_ANSWER_MS,
        telemetry: false,
        ...config,
      }),
  );
}

/** The console saves a secret as JSON, and `echo` adds a line break: the key is taken from either. */
async function readKey(secrets: SecretsManagerClient, SecretId: string): Promise<string> {
  const { SecretString = '' } = await secrets.send(new GetSecretValueCommand({ SecretId })).catch((error: Error) => {
    if (!OPERATOR_ERRORS.includes(error.name)) throw error;
    throw new StripeProblem(`The secret ${SecretId} cannot be read (${error.name}).`);
  });
  const [key, ...others] = new Set(SecretString.match(new RegExp(KEY, 'g')));
  if (key && others.length === 0) return key;
  throw new StripeProblem(`The secret ${SecretId} must hold exactly one Stripe key, which starts with sk_ or rk_.`);
}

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
