import { Stack } from 'aws-cdk-lib';
import {
  Alarm,
  type AlarmProps,
  ComparisonOperator,
  MathExpression,
  TreatMissingData,
} from 'aws-cdk-lib/aws-cloudwatch';
import { SnsAction } from 'aws-cdk-lib/aws-cloudwatch-actions';
import { PolicyStatement, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import { type ITopic, Topic } from 'aws-cdk-lib/aws-sns';
import { Construct } from 'constructs';
import type { MetricName } from '../platform/metrics.ts';
import { FUNCTIONS, QUEUES, type QueueName } from '../platform/topology.ts';
import {
  API_FAILING,
  FUNCTIONS_CRASHING,
  METRIC_RULES,
  type MetricRule,
  NOT_RECONCILING,
  QUEUE_RULES,
} from './alarm-rules.ts';
import { constructId } from './construct-id.ts';
import { billingMetric, PERIOD, type Watched } from './signals.ts';

/** Unless it says otherwise, it goes off when its metric is 1 or more. */
type Watch = MetricRule & { id: string } & Pick<AlarmProps, 'metric'> & Partial<AlarmProps>;

const MISSED_RUNS = 4;

export function alarmTopic(scope: Construct): Topic {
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
  return topic;
}

export function billingAlarms(
  scope: Construct,
  watched: Watched,
  topic: ITopic,
  runbookUrl = 'docs/operations.md',
): Alarm[] {
  const home = new Construct(scope, 'Alarms');
  const watches = [
    ...QUEUES.flatMap((queue) => queueWatches(watched, queue)),
    ...metricWatches(watched),
    ...healthWatches(watched),
  ];
  return watches.map(({ id, entry, meaning, isGauge, periods = 1, ...props }) => {
    const alarm = new Alarm(home, id, {
      alarmDescription: `${meaning} What to do: ${runbookUrl}#${entry.toLowerCase().replaceAll(' ', '-')}`,
      threshold: 1,
      evaluationPeriods: periods,
      // A gauge that was not published says nothing of whether the trouble is over.
      treatMissingData: isGauge ? TreatMissingData.IGNORE : TreatMissingData.NOT_BREACHING,
      ...props,
    });
    alarm.addAlarmAction(new SnsAction(topic));
    return alarm;
  });
}

function queueWatches({ queues, deadLetters }: Watched, queue: QueueName): Watch[] {
  const { cost, oldAfterMinutes } = QUEUE_RULES[queue];
  return [
    {
      id: `${constructId(queue)}DeadLetters`,
      entry: 'Dead letters',
      meaning: `Messages of the ${queue} queue failed too often, and expire 14 days after they were sent. ${cost}`,
      metric: deadLetters[queue].metricApproximateNumberOfMessagesVisible(),
      isGauge: true,
    },
    {
      id: `${constructId(queue)}QueueAge`,
      entry: 'Queue age',
      meaning: `Messages have been in the ${queue} queue for over ${oldAfterMinutes} minutes. ${cost}`,
      metric: queues[queue].metricApproximateAgeOfOldestMessage(),
      threshold: oldAfterMinutes * 60,
    },
  ];
}

function metricWatches({ deployment }: Watched): Watch[] {
  return Object.entries(METRIC_RULES).flatMap(([id, rule]) =>
    rule ? [{ id, ...rule, metric: billingMetric(deployment, id as MetricName) }] : [],
  );
}

function healthWatches({ deployment, functions, stage }: Watched): Watch[] {
  const errors = Object.values(functions).map((lambda, index) => [`errors${index}`, lambda.metricErrors()]);
  return [
    {
      id: 'ReconcileRuns',
      ...NOT_RECONCILING,
      metric: billingMetric(deployment, 'ReconcileRuns'),
      comparisonOperator: ComparisonOperator.LESS_THAN_THRESHOLD,
      periods: Math.ceil((MISSED_RUNS * FUNCTIONS.reconcile.trigger.everyMinutes) / PERIOD.toMinutes()),
      treatMissingData: TreatMissingData.BREACHING,
    },
    {
      id: 'FunctionErrors',
      ...FUNCTIONS_CRASHING,
      metric: new MathExpression({
        label: 'Function errors',
        expression: `SUM([${errors.map(([id]) => id).join(', ')}])`,
        usingMetrics: Object.fromEntries(errors),
      }),
    },
    { id: 'ApiErrors', ...API_FAILING, metric: stage.metricServerError() },
  ];
}
