import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { check, inWords } from '../../input/explain.ts';
import { issueKey } from '../../keys/issue.ts';
import { newKeySchema } from '../../keys/schemas.ts';
import { dynamoTable } from '../../platform/table/dynamo-table.ts';
import { CommandError } from '../exit.ts';
import { awsFailure, CLIENT_OPTIONS } from './client.ts';

/** The API makes a key only for the holder of another, so the first rests on the right to write to the table. */
export function createFirstKey(tableName: string, body: unknown): ReturnType<typeof issueKey> {
  const wanted = check(newKeySchema, body, 'The key');
  if (wanted.problems) throw new CommandError(inWords(wanted.problems));
  const table = dynamoTable(new DynamoDBClient(CLIENT_OPTIONS), tableName);
  return issueKey(table, wanted.value, Date.now()).catch(
    awsFailure(`The key could not be written to table ${tableName}`),
  );
}
