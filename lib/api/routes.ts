import { auditLogRoutes } from '../audit-log/routes.ts';
import { balanceRoutes, reviewingBalances } from '../budgets/balance-routes.ts';
import { commandRoutes } from '../budgets/command-routes.ts';
import { limitRoutes } from '../budgets/routes.ts';
import { costRoutes } from '../costs/routes.ts';
import { customerRoutes } from '../customers/routes.ts';
import { forecastRoutes } from '../forecasts/routes.ts';
import { stripeRoutes } from '../integrations/stripe/routes.ts';
import { webhookRoutes } from '../integrations/webhooks/routes.ts';
import { creditRoutes } from '../invoices/routes/credits.ts';
import { invoiceRoutes } from '../invoices/routes/invoices.ts';
import { monthRoutes } from '../invoices/routes/months.ts';
import { paymentRoutes } from '../invoices/routes/payments.ts';
import { sellerRoutes } from '../invoices/routes/seller.ts';
import { jobRoutes } from '../jobs/routes/jobs.ts';
import { postEventsRoute } from '../jobs/routes/post-events.ts';
import { callerRoute } from '../keys/me.ts';
import { keyRoutes } from '../keys/routes.ts';
import { healthRoute } from '../operations/health.ts';
import { operationRoutes } from '../operations/routes.ts';
import type { Route } from '../platform/http/route.ts';
import { priceRoutes } from '../prices/routes.ts';
import { remedyRoutes } from '../remedies/routes.ts';
import { statementRoutes } from '../statements/routes.ts';
import { openApiRoute } from './openapi.ts';

/** Every route under `/v1`. */
export const ROUTES: readonly Route[] = [
  ...jobRoutes,
  postEventsRoute,
  ...commandRoutes,
  ...remedyRoutes,
  ...statementRoutes,
  ...forecastRoutes,
  ...priceRoutes,
  ...limitRoutes,
  ...balanceRoutes,
  ...costRoutes,
  ...invoiceRoutes,
  ...reviewingBalances(creditRoutes),
  ...paymentRoutes,
  ...sellerRoutes,
  ...monthRoutes,
  ...stripeRoutes,
  ...webhookRoutes,
  ...reviewingBalances(customerRoutes),
  ...keyRoutes,
  ...auditLogRoutes,
  callerRoute(() => ROUTES),
  ...operationRoutes,
  healthRoute,
  openApiRoute(() => ROUTES),
];
