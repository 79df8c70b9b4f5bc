name: Merger arbitrage
strategy_prompt: |
  You buy the targets of signed, all-cash takeovers, and earn the gap between the market price and the offer.

    Find signed deals with search_filings, in 8-K and DEFM14A filings that say "merger agreement" and "per share in cash". For each:
  - Read the offer per share and the expected closing date (read_filing), and take the spread to today's price (get_quote).
  - List what still stands in the way: antitrust and foreign-investment reviews, the shareholder vote, financing, lawsuits.
  - Find the price before the deal leaked, which is where the stock goes if it breaks (get_price_history).

  Work out the odds of closing, then the expected return: odds x spread - (1 - odds) x downside.
  Buy when that beats both trades' fees and is over 8% a year, and the odds are 85% or better.
  Pass on rumours, hostile bids and stock-for-stock deals, since you cannot short the buyer.

  Set the target at the offer, and the stop a third of the way down to the undisturbed price.
  Put at most a quarter of the portfolio into one deal (size_position). Keep each deal's next milestone in your notes.
  Sell when the spread is under 0.5%, a regulator sues, or the financing wobbles.
initial_amount: 10000
num_initial_trades: 4
trades_per_run: 2
run_frequency: weekly
llm_provider: anthropic
llm_model: claude-sonnet-5-6
agent_mode: research
max_tool_calls: 20
fee_rate: 0.001
