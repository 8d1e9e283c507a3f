import {
  CreateTableCommand,
  DynamoDBClient,
  type KeySchemaElement,
  waitUntilTableExists,
} from '@aws-sdk/client-dynamodb';
import dynalite from 'dynalite';
import { AWS_CLIENT_OPTIONS } from '../platform/environment.ts';
import { INDEXES, indexAttributes, type Key } from '../platform/table/table.ts';
import { closeServer, listenOnLoopback, localClientOptions } from './loopback.ts';

export interface Engine {
  endpoint: string;
  stop(): Promise<void>;
}

/** DynamoDB, embedded: on disk under `path`, or else in memory. */
export async function startTableEngine(path?: string): Promise<Engine> {
  const server = dynalite({ path, createTableMs: 0 });
  // An idle connection that the engine closes just as it is reused would fail a request.
  server.keepAliveTimeout = 0;
  return { endpoint: await listenOnLoopback(server), stop: () => closeServer(server) };
}

export function localDynamoClient(endpoint: string): DynamoDBClient {
  // One process does the work of many here, so a request can wait far longer for its turn than on AWS.
  return new DynamoDBClient({ ...AWS_CLIENT_OPTIONS, requestHandler: {}, ...localClientOptions(endpoint) });
}

/** Makes the table, unless it is there. */
export async function ensureTable(client: DynamoDBClient, TableName: string): Promise<void> {
  const tableKey: Key = { pk: 'pk', sk: 'sk' };
  const attributes = [tableKey, ...INDEXES.map(indexAttributes)].flatMap(({ pk, sk }) => [pk, sk]);
  const command = new CreateTableCommand({
    TableName,
    BillingMode: 'PAY_PER_REQUEST',
    AttributeDefinitions: attributes.map((AttributeName) => ({ AttributeName, AttributeType: 'S' })),
    KeySchema: keySchema(tableKey),
    GlobalSecondaryIndexes: INDEXES.map((IndexName) => ({
      IndexName,
      KeySchema: keySchema(indexAttributes(IndexName)),
      Projection: { ProjectionType: 'KEYS_ONLY' },
    })),
  });
  await client.send(command).catch((error: Error) => {
    if (error.name !== 'ResourceInUseException') throw error;
  });
  await waitUntilTableExists({ client, minDelay: 0.02, maxDelay: 1, maxWaitTime: 60 }, { TableName });
}

function keySchema({ pk, sk }: Key): KeySchemaElement[] {
  return [
    { AttributeName: pk, KeyType: 'HASH' },
    { AttributeName: sk, KeyType: 'RANGE' },
  ];
}
