CALL add_to_change_feed('company_facts', 'ticker');--> statement-breakpoint
CALL add_to_change_feed('kalshi_files', 'source');--> statement-breakpoint
CALL add_to_change_feed('conversation_events', 'conversation_id');--> statement-breakpoint
CALL add_to_change_feed('filings', 'id');--> statement-breakpoint
CALL add_to_change_feed('home_state', 'key');--> statement-breakpoint
CALL add_to_change_feed('kalshi_schedule', 'only');--> statement-breakpoint
CALL add_to_change_feed('slots', 'portfolio_id');
