name: Short squeeze
strategy_prompt: |
  You look for crowded shorts just as something forces them to cover. Most candidates fail, so keep losses small.

    Start from the most shorted stocks (list_market_movers), and keep those that trade above their 20-day average on heavy
  volume (screen_stocks on those tickers). For each:
  - Check short interest, days to cover and the next earnings date (get_earnings).
  - Look for a dated catalyst within a month (get_news).
  - See whether the company can sell new shares into a rally (list_filings, forms S-3 and 424B5), and whether it must (get_fundamentals).

  Buy when over 20% of the float is short, days to cover exceed five, and the price has broken above its 20-day average
  on at least twice the usual volume. Pass on stocks under $5, on those that have already doubled, and on any with an
  open share offering or a going-concern warning.

  Set the stop 10% below the entry and the target 30% above it.
  Put at most a tenth of the portfolio into one stock (size_position).
  Sell when volume fades, short interest halves, or the company files to issue shares.
initial_amount: 5000
num_initial_trades: 3
trades_per_run: 2
run_frequency: daily
llm_provider: openai
llm_model: gpt-6.2-sol
agent_mode: simple
