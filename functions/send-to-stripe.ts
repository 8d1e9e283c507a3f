import { SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { deliveryMessageSchema } from '../lib/integrations/deliveries.ts';
import { type ConnectToStripe, stripeConnector } from '../lib/integrations/stripe/client.ts';
import { sendToStripe } from '../lib/integrations/stripe/send.ts';
import { AWS_CLIENT_OPTIONS } from '../lib/platform/environment.ts';
import { onLambda } from '../lib/platform/lambda/entry-point.ts';
import { eachMessage, type QueueHandler, queueHandler } from '../lib/platform/queues/queue-handler.ts';
import type { Services } from '../lib/platform/services.ts';

/** Sends closed invoices to Stripe. The only function that can read its key. */
export function createHandler(
  services: Services,
  connect: ConnectToStripe = stripeConnector(new SecretsManagerClient(AWS_CLIENT_OPTIONS)),
): QueueHandler {
  const plan = eachMessage(deliveryMessageSchema, (message) => sendToStripe(services, connect, message));
  return queueHandler(services, 'stripe', plan);
}

export const handler = onLambda(createHandler);
