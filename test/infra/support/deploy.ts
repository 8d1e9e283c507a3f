import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { pathToFileURL } from 'node:url';
import { Worker } from 'node:worker_threads';
import { CreateTableCommand, waitUntilTableExists } from '@aws-sdk/client-dynamodb';
import { CreateQueueCommand, DeleteMessageCommand, ReceiveMessageCommand, SQSClient } from '@aws-sdk/client-sqs';
import { createGateway } from '../../../lib/local/gateway.ts';
import { closeServer, listenOnLoopback, localClientOptions } from '../../../lib/local/loopback.ts';
import { startQueueEngine } from '../../../lib/local/queue-engine.ts';
import { localDynamoClient, startTableEngine } from '../../../lib/local/table-engine.ts';
import { arnOf, awsGate } from './aws-gate.ts';
import { resolver } from './synthesize.ts';

/**
 * Deploys a synthesized stack on the embedded engines, from its template and assets alone. Each resource is named by its
 * logical id, and each role's access key is its own. Nothing runs by itself: the test calls `drain` and `tick`.
 */
export async function deploy(stack, { secret, answerOutside, operatorRole }) {
  const { template, ofType, follow, allowedTo } = stack;
  const engines = { dynamodb: await startTableEngine(), sqs: await startQueueEngine() };
  const sqs = new SQSClient(localClientOptions(engines.sqs.endpoint));
  const clock = { now: 0, secondsLeft: undefined };
  const logs = [];
  const outsideRequests = [];

  const gate = awsGate({
    // The command gives a queue on this machine the key `local`.
    isAllowed: ({ caller, permission, leadingKeys }) =>
      allowedTo(caller === 'local' ? operatorRole : caller, resolve, leadingKeys).includes(permission),
    answer(service, request) {
      if (service === 'secretsmanager') return Response.json({ SecretString: secret });
      if (service === 'cloudformation') return new Response(describedStack(template.Outputs, resolve));
      return fetch(engines[service].endpoint, request);
    },
  });
  const outside = createServer(async (request, response) => {
    const asked = { url: request.url, headers: request.headers, body: await text(request) };
    outsideRequests.push(asked);
    const [status, body] = answerOutside(request.method, asked);
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  });
  const gateway = createGateway(integrationsOf(stack, invoke), console);
  const [awsUrl, outsideUrl, url] = await Promise.all([gate.server, outside, gateway].map((s) => listenOnLoopback(s)));

  const resolve = resolver((id, attribute) => {
    if (id === 'AWS::StackId') return arnOf('cloudformation', 'stack/RftBilling');
    const { Type } = template.Resources[id];
    if (Type === 'AWS::SQS::Queue') return attribute === 'Ref' ? `${awsUrl}/000000000000/${id}` : arnOf('sqs', id);
    if (Type === 'AWS::DynamoDB::Table') return attribute === 'Ref' ? id : arnOf('dynamodb', `table/${id}`);
    return attribute === 'ApiEndpoint' ? url : id;
  });
  const awsEnvironment = (AWS_ACCESS_KEY_ID) => ({
    AWS_ENDPOINT_URL: awsUrl,
    AWS_REGION: 'us-east-1',
    AWS_ACCESS_KEY_ID,
    AWS_SECRET_ACCESS_KEY: 'local',
    AWS_EC2_METADATA_DISABLED: 'true',
  });

  await createTable(engines.dynamodb.endpoint, ofType('DynamoDB::Table')[0]);
  for (const { id, VisibilityTimeout = 30, RedrivePolicy: redrive } of ofType('SQS::Queue')) {
    const Attributes = { VisibilityTimeout: String(VisibilityTimeout) };
    if (redrive) {
      Attributes.RedrivePolicy = JSON.stringify({
        ...redrive,
        deadLetterTargetArn: resolve(redrive.deadLetterTargetArn),
      });
    }
    await sqs.send(new CreateQueueCommand({ QueueName: id, Attributes }));
  }

  const sandboxes = new Map(
    ofType('Lambda::Function').map((lambda) => {
      const opt = stack.assetFolder(follow(lambda.Layers[0]).Content);
      const variables = Object.entries(lambda.Environment.Variables).map(([name, value]) => [
        name,
        resolve(value).replace('"/opt/', `"${opt}/`),
      ]);
      const env = { ...Object.fromEntries(variables), ...awsEnvironment(follow(lambda.Role).id) };
      return [lambda.id, startSandbox(stack, lambda, env, Number(new URL(outsideUrl).port), logs)];
    }),
  );

  /** One at a time, as a sandbox of Lambda's takes them. */
  let lastInvocation = Promise.resolve();
  function invoke(lambda, event) {
    const invocation = lastInvocation.then(() => invokeNow(lambda, event));
    lastInvocation = invocation.catch(() => {});
    return invocation;
  }

  async function invokeNow(lambda, event) {
    const sandbox = sandboxes.get(lambda.id);
    sandbox.postMessage({ event, now: clock.now, secondsLeft: clock.secondsLeft ?? lambda.Timeout });
    const [{ status, value, reason }] = await once(sandbox, 'message');
    if (status === 'rejected') throw reason;
    return value;
  }

  async function receive(QueueUrl) {
    const asked = { QueueUrl, MaxNumberOfMessages: 10, MessageSystemAttributeNames: ['All'] };
    return (await sqs.send(new ReceiveMessageCommand(asked))).Messages ?? [];
  }

  /** One poll of Lambda's. False if the queue had nothing to give. */
  async function deliver({ EventSourceArn, FunctionName, BatchSize }) {
    const QueueUrl = resolve({ Ref: follow(EventSourceArn).id });
    const Records = (await receive(QueueUrl)).map(({ MessageId, ReceiptHandle, Body, Attributes }) => ({
      messageId: MessageId,
      receiptHandle: ReceiptHandle,
      body: Body,
      attributes: Attributes,
    }));
    for (let i = 0; i < Records.length; i += BatchSize) {
      const batch = Records.slice(i, i + BatchSize);
      const { batchItemFailures } = await invoke(follow(FunctionName), { Records: batch });
      for (const { messageId, receiptHandle: ReceiptHandle } of batch) {
        if (batchItemFailures.some(({ itemIdentifier }) => itemIdentifier === messageId)) continue;
        await sqs.send(new DeleteMessageCommand({ QueueUrl, ReceiptHandle }));
      }
    }
    return Records.length > 0;
  }

  /** Delivers messages until none is left: to every function, or to those whose logical ids match. */
  async function drain(only = /./) {
    const mappings = ofType('Lambda::EventSourceMapping').filter(({ FunctionName }) => only.test(FunctionName.Ref));
    while ((await Promise.all(mappings.map(deliver))).includes(true));
  }

  return {
    endpoints: JSON.parse(resolve(template.Outputs.BillingEndpoints.Value)),
    gate,
    logs,
    outsideRequests,
    sqs,
    resolve,
    awsEnvironment,
    receive,
    drain,
    setTime: (time) => Object.assign(clock, { now: Date.parse(time) }),
    /** Cuts each invocation's time short, as if most of it were gone. */
    leaveOnly: (secondsLeft) => Object.assign(clock, { secondsLeft }),
    tick: () => invoke(follow(ofType('Events::Rule')[0].Targets[0].Arn), {}),
    async stop() {
      await Promise.all([...sandboxes.values()].map((sandbox) => sandbox.terminate()));
      sqs.destroy();
      await Promise.all([gate.server, outside, gateway].map(closeServer));
      await Promise.all(Object.values(engines).map((engine) => engine.stop()));
    },
  };
}

function integrationsOf({ ofType, follow }, invoke) {
  return ofType('ApiGatewayV2::Route').map(({ RouteKey, Target }) => ({
    pathPrefix: RouteKey === '$default' ? '/' : /^\w+ (.*?)(\/\{proxy\+\})?$/.exec(RouteKey)[1],
    invoke: (event) => invoke(follow(follow(Target['Fn::Join'][1][1]).IntegrationUri), event),
  }));
}

async function createTable(endpoint, { id, AttributeDefinitions, KeySchema, GlobalSecondaryIndexes, BillingMode }) {
  const client = localDynamoClient(endpoint);
  const table = { TableName: id, AttributeDefinitions, KeySchema, GlobalSecondaryIndexes, BillingMode };
  await client.send(new CreateTableCommand(table));
  await waitUntilTableExists({ client, minDelay: 0.02, maxDelay: 1, maxWaitTime: 60 }, { TableName: id });
  client.destroy();
}

function startSandbox({ assetFolder }, { id, Code, Handler }, env, outsidePort, logs) {
  const [module, exportName] = Handler.split('.');
  const file = pathToFileURL(join(assetFolder(Code), `${module}.mjs`)).href;
  const workerData = { name: id, file, exportName, outsidePort };
  const options = { env, workerData, execArgv: [], stdout: true, stderr: true };
  const sandbox = new Worker(new URL('sandbox.ts', import.meta.url), options);
  for (const stream of [sandbox.stdout, sandbox.stderr]) createInterface(stream).on('line', (line) => logs.push(line));
  return sandbox;
}

function describedStack(outputs, resolve) {
  const members = Object.entries(outputs).map(
    ([key, { Value }]) => `<member><OutputKey>${key}</OutputKey><OutputValue>${resolve(Value)}</OutputValue></member>`,
  );
  const result = `<Stacks><member><Outputs>${members.join('')}</Outputs></member></Stacks>`;
  return `<DescribeStacksResponse><DescribeStacksResult>${result}</DescribeStacksResult></DescribeStacksResponse>`;
}
