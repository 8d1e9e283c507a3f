import { PutItemCommand } from '@aws-sdk/client-dynamodb';

/** The least that keeps each event once: one conditional put. It checks nothing, bills nothing and holds no budget. */
export function floorHandler(client, TableName) {
  async function store({ body }) {
    const { job_id, attempt, step } = JSON.parse(body);
    const Item = { pk: { S: job_id }, sk: { S: `${attempt}#${step}` }, body: { S: body } };
    await client.send(new PutItemCommand({ TableName, Item, ConditionExpression: 'attribute_not_exists(pk)' }));
  }
  return async ({ Records }) => {
    await Promise.all(Records.map(store));
    return { batchItemFailures: [] };
  };
}
