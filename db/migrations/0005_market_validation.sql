CREATE TABLE "home_state" (
	"key" text PRIMARY KEY NOT NULL,
	"value" json NOT NULL
);
--> statement-breakpoint
CREATE TABLE "account_rechecks" (
	"id" bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "account_rechecks_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"portfolio_id" text NOT NULL,
	"ticker" text NOT NULL,
	"date" date NOT NULL
);
--> statement-breakpoint
ALTER TABLE "filing_cases" ADD COLUMN "skip_reason" text;--> statement-breakpoint
ALTER TABLE "model_calls" ADD COLUMN "is_unusable" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "price_series" ADD COLUMN "issues" json;--> statement-breakpoint
ALTER TABLE "portfolios" ADD COLUMN "former_tickers" json DEFAULT '{}'::json NOT NULL;--> statement-breakpoint
ALTER TABLE "runs" ADD COLUMN "attempt" integer DEFAULT 1 NOT NULL;--> statement-breakpoint
ALTER TABLE "runs" ADD COLUMN "resumed_at" timestamp with time zone;--> statement-breakpoint
ALTER TABLE "runs" ADD COLUMN "max_cost_usd" numeric;--> statement-breakpoint
ALTER TABLE "conversations" ADD COLUMN "tools" json;--> statement-breakpoint
ALTER TABLE "receipts" ADD COLUMN "exposes_code" boolean DEFAULT false NOT NULL;--> statement-breakpoint
CREATE INDEX "account_rechecks_portfolio_id_index" ON "account_rechecks" USING btree ("portfolio_id");--> statement-breakpoint
ALTER TABLE "filing_briefs" DROP COLUMN "digest";--> statement-breakpoint
INSERT INTO "home_state" VALUES ('reviewSecret', json_build_object('secret', gen_random_uuid()::text || gen_random_uuid()::text));--> statement-breakpoint
UPDATE "portfolios" SET "former_tickers" = "sold"."tickers" FROM (
	SELECT "portfolio_id", json_object_agg("ticker", "date") AS "tickers" FROM (
		SELECT "portfolio_id", "entry"->>'ticker' AS "ticker", max("date") AS "date" FROM "ledger_entries"
		WHERE "kind" = 'SELL' AND "entry"->'imported' IS NULL GROUP BY 1, 2
	) AS "sales" GROUP BY 1
) AS "sold" WHERE "sold"."portfolio_id" = "portfolios"."id";--> statement-breakpoint
-- A home that was replaying old prices keeps the date that it had reached.
INSERT INTO "home_state"
SELECT 'marketDate', json_build_object('date', max("date")) FROM (
	SELECT "kept_through" AS "date" FROM "portfolios" WHERE "price_source" = 'files' AND "archived_at" IS NULL
	UNION ALL
	SELECT ("line"->>'pricedOn')::date FROM "proposals", json_array_elements("lines") AS "line" WHERE "price_source" = 'files'
) AS "reached"
HAVING max("date") < (SELECT max("last_date") - 7 FROM "price_series" WHERE "source" = 'files');
