import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

const JSON_TYPE = { 'content-type': 'application/x-amz-json-1.0' };

export function arnOf(service, resource) {
  return `arn:aws:${service}:us-east-1:000000000000:${resource}`;
}

/** What IAM would be asked for a request. A batch of SQS's needs the right to its single action. */
function permissionFor(service, operation, input) {
  const action = `${service}:${service === 'sqs' ? operation.replace(/Batch$/, '') : operation}`;
  const table = input.TableName ?? Object.keys(input.RequestItems ?? {}).join();
  const resource = {
    dynamodb: () => arnOf(service, `table/${table}${input.IndexName ? `/index/${input.IndexName}` : ''}`),
    sqs: () => input.SourceArn ?? arnOf(service, input.QueueUrl.split('/').at(-1)),
    secretsmanager: () => input.SecretId,
    cloudformation: () => arnOf(service, `stack/${input.StackName}`),
  }[service]();
  return `${action} ${resource}`;
}

/** What `dynamodb:LeadingKeys` would be: each partition key that a request names, be it an index's. */
function leadingKeysOf({ Item, Key, RequestItems = {}, ExpressionAttributeValues = {} }) {
  const keys = [Item, Key, ...Object.values(RequestItems).flatMap(({ Keys }) => Keys)];
  return [...keys.map((key) => key?.pk), ExpressionAttributeValues[':pk']].flatMap((value) => value?.S ?? []);
}

/**
 * Stands where AWS would: knows each caller by its access key, refuses what its policy does not allow, records the
 * rest in `calls`, and has `answer` deal with it.
 */
export function awsGate({ isAllowed, answer }) {
  const gate = { calls: [], denied: [], isDown: () => false };
  gate.server = createServer(async (request, response) => {
    const body = await text(request);
    const [, caller, service] = /Credential=([^/]+)\/\d+\/[^/]+\/([^/]+)/.exec(request.headers.authorization);
    const target = request.headers['x-amz-target'];
    const input = target ? JSON.parse(body) : Object.fromEntries(new URLSearchParams(body));
    const permission = permissionFor(service, target?.split('.')[1] ?? input.Action, input);
    const call = { caller, input, permission, leadingKeys: leadingKeysOf(input) };
    const refuse = (__type) => response.writeHead(400, JSON_TYPE).end(JSON.stringify({ __type, message: __type }));

    if (!isAllowed(call)) {
      gate.denied.push(`${caller}: ${permission} ${call.leadingKeys}`);
      return void refuse('AccessDeniedException');
    }
    if (gate.isDown(call)) return void refuse('DownForTheTest');
    gate.calls.push(call);
    const answered = await answer(service, { method: 'POST', headers: request.headers, body }, input);
    response.writeHead(answered.status, JSON_TYPE).end(await answered.text());
  });
  return gate;
}
