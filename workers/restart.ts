// Restarts the service in the same process, on the same port, when the price source changes.
import type { Settings } from "../config/settings.ts";
import type { Stack } from "../stack/stack.ts";
import { startService, type Service, type ServiceOptions } from "./service.ts";
import type { PriceSource } from "../domain/market/price-source.ts";

/** The returned `dependencies` belong to the first start. Postgres and Temporal keep running during a restart. */
export async function startRestartableService(
  settings: Settings,
  stack: Omit<Stack, "stop">,
  options: ServiceOptions,
): Promise<Service> {
  const completion = Promise.withResolvers<unknown>();
  const replacedServices = new WeakSet<Service>();

  async function startInstance(source: PriceSource, port?: number): Promise<Service> {
    const service = await startService({ ...settings, COUNCIL_MARKET: source }, stack, { ...options, port, restart });
    service.running.then((result) => replacedServices.has(service) || completion.resolve(result), completion.reject);
    return service;
  }

  function restart(source: PriceSource): void {
    currentService = currentService.then(async (service) => {
      replacedServices.add(service);
      await service.stop();
      return startInstance(source, Number(new URL(service.url ?? "").port || 80));
    });
    currentService.catch(completion.reject);
  }

  let currentService = startInstance(settings.COUNCIL_MARKET);
  return {
    ...(await currentService),
    running: completion.promise,
    // A failed restart has already released its resources, and `running` reports its error.
    stop: async () => (await currentService.catch(() => undefined))?.stop(),
  };
}
