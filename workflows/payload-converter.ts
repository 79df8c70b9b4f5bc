// A payload converter under which an undecodable signal cannot fail its workflow.
import { defaultPayloadConverter, type Payload, type PayloadConverter } from "@temporalio/common";

/** Replaces an undecodable payload with a string. Otherwise one bad signal would fail every later workflow task. */
export const payloadConverter: PayloadConverter = {
  toPayload: (value) => defaultPayloadConverter.toPayload(value),
  fromPayload<Value>(payload: Payload): Value {
    try {
      const value = defaultPayloadConverter.fromPayload<Value>(payload);
      // The value must also be serializable as an activity argument.
      JSON.stringify(value);
      return value;
    } catch {
      return "undecodable payload" as Value;
    }
  },
};
