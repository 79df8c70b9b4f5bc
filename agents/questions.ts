// The answer formats, by the name that a brief stores.
import type { Briefing } from "../domain/deliberation/deliberation.ts";
import { callQuestion } from "./backtest/question.ts";
import type { Question } from "./deliberation/turn.ts";
import { tradesQuestion } from "./portfolio/question.ts";
import { ratingQuestion } from "./research/rating.ts";
import { replyQuestion } from "./research/reply.ts";

/** What each feature asks of a deliberation. */
export const QUESTIONS: Record<Briefing["question"], Question> = {
  trades: tradesQuestion,
  call: callQuestion,
  rating: ratingQuestion,
  reply: replyQuestion,
};
