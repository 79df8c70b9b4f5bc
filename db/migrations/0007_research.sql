CREATE TABLE "tool_calls" (
	"deliberation_id" text NOT NULL,
	"id" text NOT NULL,
	"sequence" integer NOT NULL,
	"role" text NOT NULL,
	"step" text NOT NULL,
	"round" integer NOT NULL,
	"tool" text NOT NULL,
	"input" text NOT NULL,
	"ticker" text,
	"failed" boolean NOT NULL,
	"output" text NOT NULL,
	"facts" json NOT NULL,
	"filing" json,
	"latency_ms" integer NOT NULL,
	"started_at" timestamp with time zone NOT NULL,
	CONSTRAINT "tool_calls_deliberation_id_id_pk" PRIMARY KEY("deliberation_id","id")
);
--> statement-breakpoint
CREATE TABLE "company_facts" (
	"ticker" text PRIMARY KEY NOT NULL,
	"filers" json NOT NULL,
	"last_filed_on" date,
	"is_imported" boolean NOT NULL,
	"stored_at" timestamp with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "universe_members" (
	"universe" text NOT NULL,
	"ticker" text NOT NULL,
	"start_date" date,
	"end_date" date
);
--> statement-breakpoint
CREATE TABLE "universes" (
	"name" text PRIMARY KEY NOT NULL,
	"is_dated" boolean NOT NULL
);
--> statement-breakpoint
ALTER TABLE "deliberations" ADD COLUMN "brief_evidence" json;--> statement-breakpoint
ALTER TABLE "turns" ADD COLUMN "notes" json DEFAULT '[]'::json NOT NULL;--> statement-breakpoint
ALTER TABLE "runs" ADD COLUMN "revises" text;--> statement-breakpoint
ALTER TABLE "proposals" ADD COLUMN "evidence" json DEFAULT '[]'::json NOT NULL;--> statement-breakpoint
ALTER TABLE "proposals" ADD COLUMN "agent_notes" json;--> statement-breakpoint
ALTER TABLE "tool_calls" ADD CONSTRAINT "tool_calls_deliberation_id_deliberations_id_fk" FOREIGN KEY ("deliberation_id") REFERENCES "public"."deliberations"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "universe_members" ADD CONSTRAINT "universe_members_universe_universes_name_fk" FOREIGN KEY ("universe") REFERENCES "public"."universes"("name") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "universe_members_universe" ON "universe_members" USING btree ("universe");--> statement-breakpoint
CALL add_to_change_feed('tool_calls', 'deliberation_id');--> statement-breakpoint
CALL add_to_change_feed('universes', 'name');
