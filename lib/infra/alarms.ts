import {
  Alarm,
  type AlarmProps,
  ComparisonOperator,
  MathExpression,
  TreatMissingData,
} from 'aws-cdk-lib/aws-cloudwatch';
import { SnsAction } from 'aws-cdk-lib/aws-cloudwatch-actions';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import { Construct } from 'constructs';
import type { MetricName } from '../platform/metrics.ts';
import { FUNCTIONS, QUEUES, type QueueName } from '../platform/topology.ts';
import { type AlarmRule, METRIC_RULES, QUEUE_RULES } from './alarm-rules.ts';
import { constructId } from './construct-id.ts';
import { billingMetric, PERIOD, type Watched } from './signals.ts';

/** Unless it says otherwise, it goes off when its metric is 1 or more. */
type Watch = AlarmRule & { id: string } & Pick<AlarmProps, 'metric'> & Partial<AlarmProps>;

const MISSED_RUNS = 4;

export function billingAlarms(scope: Construct, watched: Watched, topic: ITopic, runbookUrl: string): Alarm[] {
  const home = new Construct(scope, 'Alarms');
  const watches = [
    ...QUEUES.flatMap((queue) => queueWatches(watched, queue)),
    ...Object.entries(METRIC_RULES).flatMap(([id, rule]) =>
      rule ? [{ id, ...rule, metric: billingMetric(watched.deployment, id as MetricName) }] : [],
    ),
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
  const rule = QUEUE_RULES[queue];
  if (!rule) return [];
  const { cost, oldAfterMinutes } = rule;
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

function healthWatches({ deployment, functions, stage }: Watched): Watch[] {
  const overFunctions = (label: string, metric: 'metricErrors' | 'metricThrottles'): MathExpression => {
    const metrics = Object.values(functions).map((lambda, index) => [`m${index}`, lambda[metric]()]);
    const expression = `SUM([${metrics.map(([id]) => id).join(', ')}])`;
    return new MathExpression({ label, expression, usingMetrics: Object.fromEntries(metrics) });
  };
  return [
    {
      id: 'ReconcileRuns',
      entry: 'Reconciliation not running',
      meaning:
        'Reconciliation has not run. No month closes, no gap is given up, and the alarms on jobs are out of date.',
      metric: billingMetric(deployment, 'ReconcileRuns'),
      comparisonOperator: ComparisonOperator.LESS_THAN_THRESHOLD,
      periods: Math.ceil((MISSED_RUNS * FUNCTIONS.reconcile.trigger.everyMinutes) / PERIOD.toMinutes()),
      treatMissingData: TreatMissingData.BREACHING,
    },
    {
      id: 'FunctionErrors',
      entry: 'Function errors',
      periods: 2,
      meaning:
        'Functions are crashing or timing out. Their work is tried again, but charges and spend limits are late.',
      metric: overFunctions('Function errors', 'metricErrors'),
    },
    {
      id: 'FunctionThrottles',
      entry: 'Throttled functions',
      meaning:
        "The account's Lambda quota is used up. A throttled batch waits 12 minutes or more, so budgets can be passed.",
      metric: overFunctions('Function throttles', 'metricThrottles'),
    },
    {
      id: 'ApiErrors',
      entry: 'API errors',
      periods: 2,
      meaning: 'The API is failing. Billing goes on, but customers cannot see their costs, set limits or stop jobs.',
      metric: stage.metricServerError(),
    },
  ];
}
