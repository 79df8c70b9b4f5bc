// The workflow that delivers one alert, with retries.
import { createActivityProxy } from "./steps.ts";

export function sendAlert(id: string): Promise<void> {
  return createActivityProxy("post to the webhook", {
    initialInterval: "1s",
    maximumInterval: "1h",
  }).deliverAlert(id);
}
