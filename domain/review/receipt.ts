// The schemas of a receipt and its orders.
import { z } from "zod";
import { cashSchema, priceSchema, quantitySchema } from "../core/money.ts";
import { RECEIPT_OUTCOMES } from "./decision.ts";

export const actionSchema = z.enum(["BUY", "SELL"]);

/** `queued`: no fill was attempted yet. `waiting`: the market is closed, or there is no price. */
const ORDER_STATUSES = ["queued", "waiting", "filled", "unfilled"] as const;
export type OrderStatus = (typeof ORDER_STATUSES)[number];

export const orderSchema = z
  .object({
    line: z.number(),
    ticker: z.string(),
    action: actionSchema,
    status: z.enum(ORDER_STATUSES),
    approvedQuantity: quantitySchema,
    approvedPrice: priceSchema.meta({ description: "The price that the reviewer saw" }),
    quantity: quantitySchema.meta({ description: "As filled, or else as approved" }),
    price: priceSchema.nullable(),
    fee: cashSchema.nullable(),
    note: z.string().nullable().meta({ description: "Why it waits, shrank or did not fill" }),
  })
  .meta({ id: "Order" });
export type OrderView = z.infer<typeof orderSchema>;

export const receiptSchema = z
  .object({
    id: z.string(),
    proposalId: z.string(),
    action: z.enum(["approve", "reject"]),
    outcome: z.enum(RECEIPT_OUTCOMES),
    reasons: z.array(z.string()),
    createdAt: z.string(),
    orders: z.array(orderSchema),
  })
  .meta({ id: "Receipt" });
export type Receipt = z.infer<typeof receiptSchema>;
