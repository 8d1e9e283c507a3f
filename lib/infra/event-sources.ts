/* Whoever can send to the events queue can make a charge. With a KMS key, CDK's own grants would let any rule do so. */
import { Match, Rule } from 'aws-cdk-lib/aws-events';
import { PolicyStatement, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import { SqsSubscription } from 'aws-cdk-lib/aws-sns-subscriptions';
import { type IQueue, Queue } from 'aws-cdk-lib/aws-sqs';
import type { Construct } from 'constructs';
import type { CheckedProps } from './props.ts';

/** Feeds the events queue from a bus or a topic. What they cannot deliver joins the queue's own dead letters. */
export function subscribeToEvents(scope: Construct, queue: IQueue, deadLetters: IQueue, props: CheckedProps): void {
  const { eventBus, eventPattern, eventTopic } = props;
  if (eventBus) {
    const rule = new Rule(scope, 'EventsRule', {
      eventBus,
      // A pattern on the events' fields would drop a malformed one unseen. Let through, it is refused and kept.
      eventPattern: eventPattern ?? { source: Match.anythingButPrefix('aws.') },
      targets: [{ bind: () => ({ arn: queue.queueArn, deadLetterConfig: { arn: deadLetters.queueArn } }) }],
    });
    for (const each of [queue, deadLetters]) admit(each, 'events.amazonaws.com', rule.ruleArn, rule.env.account);
  }
  if (eventTopic) {
    // CDK grants nothing on a queue that it knows only by its ARN.
    const byArn = ({ node, queueArn }: IQueue): IQueue => Queue.fromQueueArn(scope, `${node.id}ByArn`, queueArn);
    const subscription = eventTopic.addSubscription(
      new SqsSubscription(byArn(queue), { rawMessageDelivery: true, deadLetterQueue: byArn(deadLetters) }),
    );
    for (const each of [queue, deadLetters]) {
      admit(each, 'sns.amazonaws.com', eventTopic.topicArn, eventTopic.env.account);
      subscription.node.addDependency(each);
    }
  }
}

/** The key names only the source's account: a rule depends on its queue, and that on the key, so its ARN would be a cycle. */
function admit(queue: IQueue, service: string, sourceArn: string, sourceAccount: string): void {
  const principals = [new ServicePrincipal(service)];
  queue.addToResourcePolicy(
    new PolicyStatement({
      principals,
      actions: ['sqs:SendMessage'],
      resources: [queue.queueArn],
      conditions: { ArnEquals: { 'aws:SourceArn': sourceArn } },
    }),
  );
  queue.encryptionMasterKey?.addToResourcePolicy(
    new PolicyStatement({
      principals,
      actions: ['kms:Decrypt', 'kms:GenerateDataKey'],
      resources: ['*'],
      conditions: { StringEquals: { 'aws:SourceAccount': sourceAccount } },
    }),
  );
}
