import { Stack } from 'aws-cdk-lib';
import { EventBus } from 'aws-cdk-lib/aws-events';
import { Key } from 'aws-cdk-lib/aws-kms';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { describe, expect, test } from 'vitest';
import cdkJson from '../../cdk.json' with { type: 'json' };
import { RftBilling } from '../../lib/exports/construct.ts';
import { anApp, named, synthesize } from './support/synthesize.ts';

const TOPIC = 'arn:aws:sns:us-east-1:444455556666:training';
const forServices = ({ Statement }) => Statement.filter(({ Principal }) => Principal.Service);

describe.each([
  ['no context flags', {}],
  ["cdk.json's flags", cdkJson.context],
])("with a key, a bus, another account's topic and %s", (_, context) => {
  const stack = new Stack(anApp(context), 'Platform', { env: { account: '111122223333', region: 'us-east-1' } });
  new RftBilling(stack, 'Billing', {
    requireAlarmReceiver: false,
    encryptionKey: new Key(stack, 'Key'),
    eventBus: new EventBus(stack, 'Bus'),
    eventTopic: Topic.fromTopicArn(stack, 'Topic', TOPIC),
  });
  const { ofType } = synthesize(stack);

  test('only the rule and the topic may send, and only to the events queue and its dead letters', () => {
    const allowed = ofType('SQS::QueuePolicy')
      .flatMap(({ PolicyDocument }) => forServices(PolicyDocument))
      .map(
        ({ Action, Resource, Condition }) =>
          `${named(Condition.ArnEquals['aws:SourceArn'])} ${Action} ${named(Resource)}`,
      );
    expect(allowed.sort()).toEqual([
      'BillingEventsRule sqs:SendMessage BillingEventsDeadLetters',
      'BillingEventsRule sqs:SendMessage BillingEventsQueue',
      `${TOPIC} sqs:SendMessage BillingEventsDeadLetters`,
      `${TOPIC} sqs:SendMessage BillingEventsQueue`,
    ]);
  });

  test("each service may use the key only for its source's account", () => {
    const statement = (Service, account) => ({
      Principal: { Service },
      Action: ['kms:Decrypt', 'kms:GenerateDataKey'],
      Condition: { StringEquals: { 'aws:SourceAccount': account } },
    });
    expect(forServices(ofType('KMS::Key')[0].KeyPolicy)).toMatchObject([
      statement('events.amazonaws.com', '111122223333'),
      statement('sns.amazonaws.com', '444455556666'),
    ]);
  });

  test('the subscription is made once the queue admits it', () => {
    const [{ DependsOn }] = ofType('SNS::Subscription');
    expect(DependsOn).toContainEqual(expect.stringMatching(/^BillingEventsQueuePolicy/));
  });
});
