import { CloudFormationClient, DescribeStacksCommand } from '@aws-sdk/client-cloudformation';
import { wholeSeconds } from '../../core/time.ts';
import { CommandError } from '../exit.ts';
import type { Endpoints } from '../serve-file.ts';
import { awsFailure, CLIENT_OPTIONS } from './client.ts';

/** Reads where a deployment is from its stack's outputs. */
export async function endpointsOf(StackName: string): Promise<Endpoints> {
  const { Stacks } = await new CloudFormationClient(CLIENT_OPTIONS)
    .send(new DescribeStacksCommand({ StackName }))
    .catch(awsFailure(`Stack ${StackName} could not be read`));
  // A construct's outputs carry its path and a hash in their keys, and another construct may have such an output too.
  const ours = (Stacks?.[0]?.Outputs ?? []).filter(
    ({ OutputKey, OutputValue }) => OutputKey?.includes('Endpoints') && OutputValue?.includes('"dead_letter_urls"'),
  );
  if (ours.length === 1) {
    const { EnableTerminationProtection = false, CreationTime, LastUpdatedTime = CreationTime } = Stacks?.[0] ?? {};
    return {
      ...JSON.parse(ours[0]?.OutputValue ?? ''),
      termination_protection: EnableTerminationProtection,
      deployed_at: LastUpdatedTime && wholeSeconds(LastUpdatedTime.getTime()),
    };
  }
  throw new CommandError(
    ours.length === 0
      ? `Stack ${StackName} has no Endpoints output of rft-billing's. Has it finished deploying?`
      : `Stack ${StackName} holds ${ours.length} billing systems. Name one with --api-url or --queue-url.`,
  );
}
