// The definitions of the tools on the agent's own portfolio. None of them changes it.
import { z } from "zod";
import { defineTool, toolTickerSchema } from "./define-tool.ts";

const optionalNumberSchema = z.coerce.number().positive().optional();

export const PORTFOLIO_TOOLS = {
  get_portfolio_record: defineTool(
    "Your past trades with their whole reasons and results, for one ticker or the latest.",
    {
      ticker: toolTickerSchema.optional(),
    },
  ),
  size_position: defineTool(
    "The most shares to buy within the cash, a weight of the portfolio and a loss at the stop. 10 means 10%.",
    {
      ticker: toolTickerSchema,
      weightPercent: optionalNumberSchema,
      riskPercent: optionalNumberSchema,
      stopLossPrice: optionalNumberSchema,
    },
  ),
  check_trades: defineTool("Runs draft trades through the checks that a proposal must pass. It proposes nothing.", {
    trades: z
      .array(
        z.object({
          ticker: toolTickerSchema,
          action: z.enum(["BUY", "SELL"]),
          quantity: z.coerce.number(),
          stopLossPrice: optionalNumberSchema,
          takeProfitPrice: optionalNumberSchema,
        }),
      )
      .min(1)
      .max(50),
  }),
};
