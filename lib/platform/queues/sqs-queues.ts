import { ChangeMessageVisibilityCommand, SendMessageCommand, type SQSClient } from '@aws-sdk/client-sqs';
import type { Queues } from '../services.ts';
import type { QueueName } from '../topology.ts';

export function sqsQueues(client: SQSClient, urls: Record<QueueName, string>): Queues {
  return {
    async send(queue, message) {
      await client.send(new SendMessageCommand({ QueueUrl: urls[queue], MessageBody: JSON.stringify(message) }));
    },
    async retryAfter(queue, ReceiptHandle, VisibilityTimeout) {
      await client.send(
        new ChangeMessageVisibilityCommand({ QueueUrl: urls[queue], ReceiptHandle, VisibilityTimeout }),
      );
    },
  };
}
