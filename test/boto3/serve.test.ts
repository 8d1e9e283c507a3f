import { expect, test } from 'vitest';
import { eventually, run, serve } from '../reporter/processes.ts';

/** Debian's, which alone sees python3-boto3. */
const PYTHON = '/usr/bin/python3';

const OBEY_A_COMMAND = `
import boto3, json, sys
endpoint, url = sys.argv[1:]
sqs = boto3.client("sqs", endpoint_url=endpoint)
[message] = sqs.receive_message(QueueUrl=url, WaitTimeSeconds=20, AttributeNames=["All"])["Messages"]
sqs.delete_message(QueueUrl=url, ReceiptHandle=message["ReceiptHandle"])
print(json.dumps([json.loads(message["Body"]), sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["All"])["Attributes"]]))
`;
const SEND_A_BATCH = `
import boto3, json, sys, time
endpoint, url = sys.argv[1:]
created = {"type": "job.created", "job_id": "ftjob-1", "time": time.time(), "project_id": "p", "model": "o4-mini", "metadata": {"name": "<é & ü>"}}
started = {"type": "attempt.started", "job_id": "ftjob-1", "time": time.time(), "attempt": 1, "from": None}
entries = [{"Id": str(i), "MessageBody": json.dumps(event, ensure_ascii=False)} for i, event in enumerate([created, started])]
print(len(boto3.client("sqs", endpoint_url=endpoint).send_message_batch(QueueUrl=url, Entries=entries)["Successful"]))
`;

test("Debian's boto3 can send a batch to serve, take a command, and be told of a wrong queue", async () => {
  const { api, queue_url, command_queue_url, sqs_endpoint } = await serve();
  await run(PYTHON, ['-c', SEND_A_BATCH, sqs_endpoint, queue_url]).printed(/^2$/);
  const running = { status: 'running', metadata: { name: '<é & ü>' } };
  await eventually(async () => expect(await api('GET', '/fine_tuning/jobs/ftjob-1')).toMatchObject(running));

  await api('POST', '/fine_tuning/jobs/ftjob-1/pause');
  const [line] = await run(PYTHON, ['-c', OBEY_A_COMMAND, sqs_endpoint, command_queue_url]).printed(/.+/);
  expect(JSON.parse(line)).toMatchObject([
    { command: 'pause', job_id: 'ftjob-1' },
    { ApproximateNumberOfMessages: '0', ApproximateNumberOfMessagesNotVisible: '0' },
  ]);

  const lost = run(PYTHON, ['-c', SEND_A_BATCH, sqs_endpoint, `${queue_url}-typo`]);
  expect(await lost.ended).toBe(1);
  expect(lost.errors.at(-1)).toContain('does not exist');
});
