// Connects to Temporal and prepares its namespace.
import { Client, Connection, type ConnectionOptions } from "@temporalio/client";
import { loadClientConnectConfig } from "@temporalio/envconfig";
import type { Settings } from "../config/settings.ts";
import { getErrorMessage, DomainError } from "../domain/core/errors.ts";
import { PORTFOLIO_ID } from "../workflows/contracts.ts";

const RETENTION_SECONDS = 365 * 24 * 60 * 60;
const INDEXED_VALUE_TYPE_KEYWORD = 2;

export interface TemporalTarget {
  namespace: string;
  options: Pick<ConnectionOptions, "address" | "tls"> & { apiKey?: string; metadata?: Record<string, string> };
  embedded: boolean;
}

export function resolveTemporalTarget(settings: Settings, embeddedAddress: string | undefined): TemporalTarget {
  if (embeddedAddress !== undefined)
    return { namespace: "default", options: { address: embeddedAddress }, embedded: true };
  const { namespace = "default", connectionOptions } = loadClientConnectConfig({ overrideEnvVars: settings.temporal });
  return { namespace, options: connectionOptions as TemporalTarget["options"], embedded: false };
}

const PROBE_TIMEOUT_MS = 2_000;
const PREPARE_TIMEOUT_MS = 10_000;

/**
 * Returns whether Temporal responds and its namespace has the `PortfolioId` search attribute. False after a data loss.
 */
export function isNamespaceReady(client: Client): Promise<boolean> {
  const request = { namespace: client.options.namespace, query: `${PORTFOLIO_ID.name} = ""` };
  return client
    .withDeadline(Date.now() + PROBE_TIMEOUT_MS, () => client.workflowService.countWorkflowExecutions(request))
    .then(
      () => true,
      () => false,
    );
}

/** Adds the search attribute if it is missing. Sets the retention period only if `isEmbedded` is true. */
export async function prepareNamespace(client: Client, isEmbedded: boolean): Promise<void> {
  const { namespace } = client.options;
  const connection = client.connection as Connection;
  const { name } = PORTFOLIO_ID;
  async function configureNamespace(): Promise<void> {
    if (!(await isNamespaceReady(client))) {
      await connection.operatorService
        .addSearchAttributes({ namespace, searchAttributes: { [name]: INDEXED_VALUE_TYPE_KEYWORD } })
        // Another process may be adding it too.
        .catch(async (error: unknown) => (await isNamespaceReady(client)) || Promise.reject(error));
    }
    const config = { workflowExecutionRetentionTtl: { seconds: RETENTION_SECONDS as never } };
    if (isEmbedded) await connection.workflowService.updateNamespace({ namespace, config });
  }
  try {
    await client.withDeadline(Date.now() + PREPARE_TIMEOUT_MS, configureNamespace);
  } catch (error) {
    const advice = `Check that the namespace exists, and add the Keyword search attribute ${name} to it`;
    throw new DomainError(
      "unavailable",
      `Temporal's namespace ${namespace} is not ready. ${advice}. ${getErrorMessage(error)}`,
    );
  }
}

/** Connects, and prepares the namespace. */
export async function connectTemporal({ namespace, options, embedded }: TemporalTarget): Promise<Client> {
  const connection = await Connection.connect(options).catch((error: unknown) => {
    throw new DomainError(
      "unavailable",
      `Temporal does not answer at ${options.address} (TEMPORAL_ADDRESS): ${getErrorMessage(error)}`,
    );
  });
  const client = new Client({ connection, namespace });
  try {
    await prepareNamespace(client, embedded);
    return client;
  } catch (error) {
    await connection.close();
    throw error;
  }
}
