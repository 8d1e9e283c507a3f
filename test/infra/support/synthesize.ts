import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { App, Validations } from 'aws-cdk-lib';
import { AwsSolutionsChecks } from 'cdk-nag';
import cdkJson from '../../../cdk.json' with { type: 'json' };
import { billingStack } from '../../../lib/infra/stack.ts';
import { matchesPattern } from '../../../lib/platform/topology.ts';
import { buildFunctions } from '../../../scripts/build/functions.ts';

await buildFunctions();
export const scratch = mkdtempSync(join(tmpdir(), 'rft-billing-synth-'));

/** A CDK app with this context and no other, as a user's own would be. */
export function anApp(context = {}) {
  return new App({ context, outdir: mkdtempSync(join(scratch, 'cdk.out-')) });
}

/** An app as bin/app.ts makes it, where a finding of cdk-nag or of template validation fails the synthesis. */
export function aCheckedApp(config = {}) {
  const app = anApp({ ...cdkJson.context, 'rft-billing': { alarmEmails: ['on-call@example.com'], ...config } });
  Validations.of(app).addPlugins(new AwsSolutionsChecks(app));
  return app;
}

/** The stack that `cdk deploy` would deploy, with `config` in cdk.json. */
export function synthesizeStack(config = {}) {
  return synthesize(billingStack(aCheckedApp(config)));
}

export function synthesize(stack) {
  const assembly = stack.node.root.synth();
  const { template } = assembly.getStackArtifact(stack.artifactId);
  const resources = Object.entries(template.Resources).map(([id, { Properties, ...rest }]) => ({
    id,
    ...rest,
    ...Properties,
  }));
  const ofType = (type) => resources.filter(({ Type }) => Type === `AWS::${type}`);
  return {
    template,
    directory: assembly.directory,
    ofType,
    /** The resource that a `Ref` or a `Fn::GetAtt` names. */
    follow: (link) => resources.find(({ id }) => id === (link.Ref ?? link['Fn::GetAtt'][0])),
    assetFolder: ({ S3Key }) => join(assembly.directory, `asset.${S3Key.replace('.zip', '')}`),
    /** Each action on each resource that a role's policies allow, in a request for these partition keys. */
    allowedTo: (roleId, resolve = named, leadingKeys = []) =>
      ofType('IAM::Policy')
        .filter(({ Roles }) => Roles.some(({ Ref }) => Ref === roleId))
        .flatMap(({ PolicyDocument }) => PolicyDocument.Statement)
        .filter(({ Condition }) => {
          const patterns = Condition?.['ForAllValues:StringLike']?.['dynamodb:LeadingKeys'] ?? ['*'];
          return leadingKeys.every((key) => patterns.some((pattern) => matchesPattern(pattern, key)));
        })
        .flatMap(({ Action, Resource }) =>
          [Action].flat().flatMap((action) => [Resource].flat().map((each) => `${action} ${resolve(each)}`)),
        )
        .sort(),
  };
}

/** Works out a template's value as CloudFormation would, given what each `Ref` and `Fn::GetAtt` comes to. */
export function resolver(lookUp) {
  return function resolve(value) {
    if (typeof value === 'string') return value;
    if (value['Fn::Join']) return value['Fn::Join'][1].map(resolve).join(value['Fn::Join'][0]);
    return value.Ref ? lookUp(value.Ref, 'Ref') : lookUp(...value['Fn::GetAtt']);
  };
}

/** With each resource as its logical id, less the hash. */
export const named = resolver((id) => id.replace(/[0-9A-F]{8}$/, ''));
