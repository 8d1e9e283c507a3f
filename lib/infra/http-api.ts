import { Aws, Fn, RemovalPolicy, Validations } from 'aws-cdk-lib';
import { AccessLogFormat } from 'aws-cdk-lib/aws-apigateway';
import {
  type CfnStage,
  HttpApi,
  HttpMethod,
  HttpRoute,
  HttpRouteKey,
  HttpStage,
  LogGroupLogDestination,
} from 'aws-cdk-lib/aws-apigatewayv2';
import { HttpLambdaIntegration } from 'aws-cdk-lib/aws-apigatewayv2-integrations';
import { LogGroup, type RetentionDays } from 'aws-cdk-lib/aws-logs';
import type { Construct } from 'constructs';
import { FUNCTIONS, functionSpecs } from '../platform/topology.ts';
import { constructId } from './construct-id.ts';
import type { FunctionSet } from './functions.ts';
import type { CheckedProps } from './props.ts';

/** No header and no query string, so no key can get into the log. */
const ACCESS_LOG_LINE = {
  request_id: '$context.requestId',
  time: '$context.requestTime',
  ip: '$context.identity.sourceIp',
  method: '$context.httpMethod',
  path: '$context.path',
  status: '$context.status',
  bytes: '$context.responseLength',
  latency_ms: '$context.responseLatency',
  error: '$context.integrationErrorMessage',
};

function routeKeyOf(trigger: { pathPrefix: string } | { postPath: string }): HttpRouteKey {
  if ('postPath' in trigger) return HttpRouteKey.with(trigger.postPath, HttpMethod.POST);
  if (trigger.pathPrefix === '/') return HttpRouteKey.DEFAULT;
  return HttpRouteKey.with(`${trigger.pathPrefix}/{proxy+}`, HttpMethod.ANY);
}

/** Passes each path prefix to its function. The functions route within it. */
export function billingApi(
  scope: Construct,
  deployment: string,
  functions: FunctionSet,
  { apiRequestsPerSecond, eventRequestsPerSecond, logRetention }: CheckedProps,
): { httpApi: HttpApi; stage: HttpStage } {
  const httpApi = new HttpApi(scope, 'HttpApi', { apiName: deployment, createDefaultStage: false });
  for (const [name, { trigger }] of functionSpecs()) {
    if (!('pathPrefix' in trigger || 'postPath' in trigger)) continue;
    const routeKey = routeKeyOf(trigger);
    const integration = new HttpLambdaIntegration('Integration', functions[name]);
    new HttpRoute(httpApi, constructId(name), { httpApi, routeKey, integration });
  }
  Validations.of(httpApi).acknowledge({
    id: 'AwsSolutions-APIG4',
    reason:
      'The api function checks the key of every request, as a cached authorizer would go on accepting a revoked one. ' +
      "Stripe's events are checked by their signature. " +
      "The dashboard's files are public and hold no data.",
  });

  const stage = new HttpStage(httpApi, 'Stage', {
    httpApi,
    autoDeploy: true,
    throttle: { rateLimit: apiRequestsPerSecond, burstLimit: 2 * apiRequestsPerSecond },
    accessLogSettings: {
      destination: new LogGroupLogDestination(accessLogs(httpApi, logRetention)),
      format: AccessLogFormat.custom(JSON.stringify(ACCESS_LOG_LINE)),
    },
  });

  const eventsKey = routeKeyOf(FUNCTIONS['receive-events'].trigger);
  // A stage cannot have settings for a route that is not there yet.
  stage.node.addDependency(httpApi.node.findChild(constructId('receive-events')));
  (stage.node.defaultChild as CfnStage).routeSettings = {
    [eventsKey.key]: { ThrottlingRateLimit: eventRequestsPerSecond, ThrottlingBurstLimit: 2 * eventRequestsPerSecond },
  };
  return { httpApi, stage };
}

/**
 * Under any other prefix, each group adds to a resource policy that the whole account shares, and that can overflow.
 * The name holds the stack's unique id, so a group that a deleted stack has left is not in a new one's way.
 */
function accessLogs(httpApi: HttpApi, retention: RetentionDays): LogGroup {
  const stackUuid = Fn.select(2, Fn.split('/', Aws.STACK_ID));
  return new LogGroup(httpApi, 'AccessLogs', {
    logGroupName: `/aws/vendedlogs/rft-billing/${Aws.STACK_NAME}/${stackUuid}-${httpApi.node.addr.slice(-8)}`,
    retention,
    removalPolicy: RemovalPolicy.RETAIN_ON_UPDATE_OR_DELETE,
  });
}
