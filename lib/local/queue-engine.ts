import { CreateQueueCommand, GetQueueAttributesCommand, type SQSClient } from '@aws-sdk/client-sqs';
import { buildApp } from 'fauxqs';
import { MAX_RECEIVES, QUEUES, type QueueName, visibilitySeconds } from '../platform/topology.ts';
import { LOOPBACK } from './loopback.ts';
import { acceptQueryProtocol } from './query-protocol.ts';
import type { Engine } from './table-engine.ts';

export type QueueUrls = Record<QueueName, string>;

/** SQS, embedded. It keeps nothing on disk. */
export async function startQueueEngine(): Promise<Engine> {
  const app = buildApp({ logger: false });
  // The engine lets any web page call it, and whoever can send an event can make a charge.
  app.addHook('onRequest', async (request, reply) => {
    if (request.headers.origin !== undefined) await reply.code(403).send();
  });
  acceptQueryProtocol(app);
  return { endpoint: await app.listen({ host: LOOPBACK, port: 0 }), stop: () => app.close() };
}

export async function createQueues(client: SQSClient): Promise<{ queueUrls: QueueUrls; deadLetterUrls: QueueUrls }> {
  const create = async (QueueName: string, Attributes: Record<string, string>): Promise<string> => {
    const { QueueUrl = '' } = await client.send(new CreateQueueCommand({ QueueName, Attributes }));
    // The engine names a host under .localhost, which not every resolver knows.
    return Object.assign(new URL(QueueUrl), { hostname: LOOPBACK }).href;
  };
  const queueUrls = {} as QueueUrls;
  const deadLetterUrls = {} as QueueUrls;
  for (const queue of QUEUES) {
    const QueueUrl = await create(`${queue}-dead-letters`, {});
    const { Attributes } = await client.send(new GetQueueAttributesCommand({ QueueUrl, AttributeNames: ['QueueArn'] }));
    deadLetterUrls[queue] = QueueUrl;
    queueUrls[queue] = await create(queue, {
      VisibilityTimeout: String(visibilitySeconds(queue)),
      RedrivePolicy: JSON.stringify({ deadLetterTargetArn: Attributes?.QueueArn, maxReceiveCount: MAX_RECEIVES }),
    });
  }
  return { queueUrls, deadLetterUrls };
}

/** The messages that wait in a queue, and those that are being worked on or will be tried again. */
export async function queueDepth(client: SQSClient, QueueUrl: string): Promise<{ visible: number; inFlight: number }> {
  const { Attributes } = await client.send(new GetQueueAttributesCommand({ QueueUrl, AttributeNames: ['All'] }));
  return {
    visible: Number(Attributes?.ApproximateNumberOfMessages),
    inFlight: Number(Attributes?.ApproximateNumberOfMessagesNotVisible),
  };
}
