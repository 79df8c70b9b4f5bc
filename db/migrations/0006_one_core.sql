-- A backtest becomes a job. The hash is read as text, because a JSON operator fails on a document that contains NUL.
INSERT INTO jobs (id, kind, input, request_hash, max_cost_usd, status, reason, attempt, started_at, resumed_at, ended_at)
SELECT id, 'backtest', '{}', coalesce(substring(execution::text FROM '"requestHash":"([^"]+)"'), ''),
  max_cost_usd, status, reason, attempt, started_at, resumed_at, ended_at
FROM backtests;--> statement-breakpoint
DROP INDEX "backtests_started_at_index";--> statement-breakpoint
ALTER TABLE "portfolios" ADD COLUMN "processing_problem" text;--> statement-breakpoint
ALTER TABLE "backtests" ADD CONSTRAINT "backtests_id_jobs_id_fk" FOREIGN KEY ("id") REFERENCES "public"."jobs"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "backtests" DROP COLUMN "max_cost_usd";--> statement-breakpoint
ALTER TABLE "backtests" DROP COLUMN "status";--> statement-breakpoint
ALTER TABLE "backtests" DROP COLUMN "reason";--> statement-breakpoint
ALTER TABLE "backtests" DROP COLUMN "attempt";--> statement-breakpoint
ALTER TABLE "backtests" DROP COLUMN "started_at";--> statement-breakpoint
ALTER TABLE "backtests" DROP COLUMN "resumed_at";--> statement-breakpoint
ALTER TABLE "backtests" DROP COLUMN "ended_at";--> statement-breakpoint
ALTER TABLE "runs" DROP COLUMN "slot_workflow_id";--> statement-breakpoint
-- The change feed. Each table gets its own function, because a generic one would have to serialize the whole row.
CREATE PROCEDURE add_to_change_feed(table_name text, id_column text) LANGUAGE plpgsql AS $procedure$
BEGIN
  EXECUTE format($function$
    CREATE FUNCTION %1$I() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
      PERFORM pg_notify('council', json_build_object('table', TG_TABLE_NAME, 'id', coalesce(NEW.%2$I, OLD.%2$I)::text)::text);
      RETURN NULL;
    END $$ $function$, 'notify_' || table_name, id_column);
  EXECUTE format(
    'CREATE TRIGGER notify_change AFTER INSERT OR UPDATE OR DELETE ON %I FOR EACH ROW EXECUTE FUNCTION %I()',
    table_name, 'notify_' || table_name);
END $procedure$;--> statement-breakpoint
CALL add_to_change_feed('alerts', 'id');--> statement-breakpoint
CALL add_to_change_feed('backtests', 'id');--> statement-breakpoint
CALL add_to_change_feed('conversations', 'id');--> statement-breakpoint
CALL add_to_change_feed('experiments', 'job_id');--> statement-breakpoint
CALL add_to_change_feed('filing_cases', 'job_id');--> statement-breakpoint
CALL add_to_change_feed('filing_scores', 'job_id');--> statement-breakpoint
CALL add_to_change_feed('guidance', 'portfolio_id');--> statement-breakpoint
CALL add_to_change_feed('jobs', 'id');--> statement-breakpoint
CALL add_to_change_feed('kalshi_orders', 'proposal_id');--> statement-breakpoint
CALL add_to_change_feed('kalshi_proposals', 'id');--> statement-breakpoint
CALL add_to_change_feed('knowledge_versions', 'version');--> statement-breakpoint
CALL add_to_change_feed('model_calls', 'scope');--> statement-breakpoint
CALL add_to_change_feed('orders', 'proposal_id');--> statement-breakpoint
CALL add_to_change_feed('portfolios', 'id');--> statement-breakpoint
CALL add_to_change_feed('price_series', 'ticker');--> statement-breakpoint
CALL add_to_change_feed('proposals', 'id');--> statement-breakpoint
CALL add_to_change_feed('receipts', 'proposal_id');--> statement-breakpoint
CALL add_to_change_feed('runs', 'id');--> statement-breakpoint
CALL add_to_change_feed('schedules', 'portfolio_id');--> statement-breakpoint
CALL add_to_change_feed('skill_promotions', 'version_id');--> statement-breakpoint
CALL add_to_change_feed('skill_versions', 'id');--> statement-breakpoint
CALL add_to_change_feed('spending', 'scope');
