import { Stack } from 'aws-cdk-lib';
import { PolicyStatement, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import { CfnSubscription, type ITopic, Topic } from 'aws-cdk-lib/aws-sns';
import { EmailSubscription } from 'aws-cdk-lib/aws-sns-subscriptions';
import type { Construct } from 'constructs';
import type { CheckedProps } from './props.ts';

export const NO_RECEIVER =
  'Nobody would receive the alarms. Set alarmEmails, or give a topic that has subscribers. To deploy with no receiver, set requireAlarmReceiver to false.';

export function alarmTopic(scope: Construct, props: CheckedProps): ITopic {
  const topic = props.alarmTopic ?? newTopic(scope, props.requireAlarmReceiver);
  for (const address of new Set(props.alarmEmails)) topic.addSubscription(new EmailSubscription(address));
  return topic;
}

function newTopic(scope: Construct, needsReceiver: boolean): Topic {
  const topic = new Topic(scope, 'AlarmTopic', { enforceSSL: true });
  // Requiring TLS replaces the topic's default policy, which is what would have let CloudWatch publish.
  topic.addToResourcePolicy(
    new PolicyStatement({
      principals: [new ServicePrincipal('cloudwatch.amazonaws.com')],
      actions: ['sns:Publish'],
      resources: [topic.topicArn],
      conditions: { StringEquals: { 'aws:SourceAccount': Stack.of(scope).account } },
    }),
  );
  // Checked at synthesis, since the app may subscribe to it after the construct is made.
  const hasReceiver = (): boolean =>
    scope.node.root.node.findAll().some((each) => each instanceof CfnSubscription && each.topicArn === topic.topicArn);
  if (needsReceiver) topic.node.addValidation({ validate: () => (hasReceiver() ? [] : [NO_RECEIVER]) });
  return topic;
}
