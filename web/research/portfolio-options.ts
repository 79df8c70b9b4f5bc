// The options of a select that chooses a portfolio.
import { useRead } from "../client.ts";
import { api } from "../http.ts";

/** The first option is no portfolio. A name that several portfolios have is followed by the id. */
export function usePortfolioOptions(): [id: string, label: string][] {
  const { data: portfolios = [] } = useRead(["portfolio options"], () => api.portfolios.$get({ query: {} }), {
    watch: ["portfolios"],
  });
  const portfoliosByName = Map.groupBy(portfolios, ({ name }) => name);
  return [
    ["", "None"],
    ...portfolios.map(({ id, name }): [string, string] => [
      id,
      portfoliosByName.get(name)?.length === 1 ? name : `${name} (${id})`,
    ]),
  ];
}
