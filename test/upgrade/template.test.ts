import { isDeepStrictEqual } from 'node:util';
import { expect, test } from 'vitest';
import released from '../fixtures/0.1.0/template.json' with { type: 'json' };
import { synthesizeStack } from '../infra/support/synthesize.ts';

const { template } = synthesizeStack();

/** CloudFormation replaces the resource where one of these changes. A second route with a route's key is refused. */
const FIXED = {
  'AWS::DynamoDB::Table': ['TableName', 'KeySchema', 'LocalSecondaryIndexes'],
  'AWS::SQS::Queue': ['QueueName', 'FifoQueue'],
  'AWS::ApiGatewayV2::Api': ['ProtocolType'],
  'AWS::ApiGatewayV2::Stage': ['ApiId', 'StageName'],
  'AWS::ApiGatewayV2::Route': ['ApiId', 'RouteKey'],
};

test.each(Object.entries(released.Resources))('%s of 0.1.0 is updated in place', (id, before) => {
  const fixed = ({ Type, Properties }) => [Type, ...FIXED[before.Type].map((name) => Properties[name])];
  expect(Object.keys(template.Resources)).toContain(id);
  expect(fixed(template.Resources[id])).toEqual(fixed(before));
});

test("one update from 0.1.0 adds or removes at most one of the table's indexes, and alters none", () => {
  const [before, after] = [released, template].map(({ Resources }) => {
    const indexes = Resources.BillingTableA07FAB52.Properties.GlobalSecondaryIndexes;
    return new Map(indexes.map((index) => [index.IndexName, index]));
  });
  const changed = [...new Set([...before.keys(), ...after.keys()])].filter(
    (name) => !isDeepStrictEqual(before.get(name), after.get(name)),
  );
  expect(changed.filter((name) => before.has(name) && after.has(name))).toEqual([]);
  expect(changed.length).toBeLessThanOrEqual(1);
});

test("the outputs that platforms' scripts read keep their names", () => {
  expect(Object.keys(template.Outputs)).toEqual(expect.arrayContaining(Object.keys(released.Outputs)));
});
