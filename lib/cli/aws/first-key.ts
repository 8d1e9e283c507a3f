import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { nameSchema, optional } from '../../core/events/fields.ts';
import { check, inWords } from '../../input/explain.ts';
import { createApiKey } from '../../keys/api-keys.ts';
import { keyObject } from '../../keys/routes.ts';
import { dynamoTable } from '../../platform/table/dynamo-table.ts';
import { CommandError } from '../exit.ts';
import { awsFailure, CLIENT_OPTIONS } from './client.ts';

/** The API makes keys only for an operator, so the first one rests on the caller's right to write to the table. */
export async function createFirstKey(
  tableName: string,
  name: string | undefined,
): Promise<ReturnType<typeof keyObject> & { key: string }> {
  const { problems } = check(optional(nameSchema), name, '--name');
  if (problems) throw new CommandError(inWords(problems));
  const table = dynamoTable(new DynamoDBClient(CLIENT_OPTIONS), tableName);
  const { key, secret } = await createApiKey(table, {
    projectId: null,
    name: name ?? null,
    createdAt: Date.now(),
  }).catch(awsFailure(`The key could not be written to table ${tableName}`));
  return { ...keyObject(key), key: secret };
}
