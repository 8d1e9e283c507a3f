/* CDK's own grants allow whole families of actions, deleting and scanning among them. These allow what is named. */
import { Validations } from 'aws-cdk-lib';
import type { ITable } from 'aws-cdk-lib/aws-dynamodb';
import { Grant, type IGrantable } from 'aws-cdk-lib/aws-iam';
import type { ISecret } from 'aws-cdk-lib/aws-secretsmanager';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import { Construct } from 'constructs';
import { INDEXES } from '../platform/table/table.ts';
import { type FunctionSpec, INDEX_KEYS } from '../platform/topology.ts';

type TableAccess = Pick<FunctionSpec, 'tableActions' | 'writes' | 'reads'>;

/** `LeadingKeys` holds the partition key of every item in a request, so one that is not allowed fails a whole batch. */
export function allowTable(grantee: IGrantable, table: ITable, { tableActions, writes, reads }: TableAccess): Grant[] {
  const readable = [...writes, ...reads].filter((pattern) => pattern !== INDEX_KEYS);
  const grants = tableActions.map((action) => {
    const keys = action === 'PutItem' || action === 'UpdateItem' ? writes : readable;
    return Grant.addToPrincipal({
      grantee,
      actions: [`dynamodb:${action}`],
      resourceArns: [table.tableArn],
      conditions: { 'ForAllValues:StringLike': { 'dynamodb:LeadingKeys': keys } },
    });
  });
  if (reads.includes(INDEX_KEYS)) {
    // With no condition: a query of an index names the index's partition key, and not the table's.
    const resourceArns = INDEXES.map((index) => `${table.tableArn}/index/${index}`);
    grants.push(Grant.addToPrincipal({ grantee, actions: ['dynamodb:Query'], resourceArns }));
  }
  if (grants.length > 0) table.encryptionKey?.grantDecrypt(grantee);
  return grants;
}

export function allowSending(grantee: IGrantable, queue: IQueue): Grant {
  queue.encryptionMasterKey?.grant(grantee, 'kms:Decrypt', 'kms:GenerateDataKey');
  return queue.grant(grantee, 'sqs:SendMessage');
}

export function allowReceiving(grantee: IGrantable, queue: IQueue): Grant {
  queue.encryptionMasterKey?.grantDecrypt(grantee);
  const actions = ['ReceiveMessage', 'DeleteMessage', 'ChangeMessageVisibility', 'GetQueueAttributes'];
  return queue.grant(grantee, ...actions.map((action) => `sqs:${action}`));
}

/** SQS moves the messages with the caller's own rights. */
export function allowRedriving(grantee: IGrantable, deadLetters: IQueue, queue: IQueue): Grant {
  return allowReceiving(grantee, deadLetters)
    .combine(deadLetters.grant(grantee, 'sqs:StartMessageMoveTask', 'sqs:ListMessageMoveTasks'))
    .combine(allowSending(grantee, queue))
    .combine(queue.grant(grantee, 'sqs:GetQueueAttributes'));
}

export function allowReadingSecret(grantee: IGrantable, secret: ISecret): void {
  // Secrets Manager ends each ARN with six random characters, which a secret known only by name does not have.
  const resourceArns = [secret.secretFullArn ?? `${secret.secretArn}-??????`];
  Grant.addToPrincipal({ grantee, actions: ['secretsmanager:GetSecretValue'], resourceArns });
  secret.encryptionKey?.grantDecrypt(grantee);
  if (secret.encryptionKey) return;
  // An imported secret does not say whether it has a key of its own. Whichever it is, it opens this secret only.
  const conditions = {
    StringLike: { 'kms:ViaService': 'secretsmanager.*', 'kms:EncryptionContext:SecretARN': resourceArns },
  };
  allowOnAnyResource(
    grantee,
    'kms:Decrypt',
    "Conditions confine it to Stripe's secret, whose key is not known.",
    conditions,
  );
}

export function allowReadingQuota(grantee: IGrantable): Grant {
  return allowOnAnyResource(grantee, 'lambda:GetAccountSettings', "Reading Lambda's quota takes no resource.");
}

function allowOnAnyResource(grantee: IGrantable, action: string, reason: string, conditions = {}): Grant {
  const { grantPrincipal } = grantee;
  if (Construct.isConstruct(grantPrincipal))
    Validations.of(grantPrincipal).acknowledge({ id: 'AwsSolutions-IAM5[Resource::*]', reason });
  return Grant.addToPrincipal({ grantee, actions: [action], resourceArns: ['*'], conditions });
}
