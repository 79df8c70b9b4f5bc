// The notice that the price check has held records.
import type { ReactNode } from "react";
import { Link } from "wouter";
import { useRead } from "../client.ts";
import { formatCount } from "../format.ts";
import { api } from "../http.ts";

export function HeldPricesNotice(): ReactNode {
  const issues = useRead(["held prices"], () => api["price-issues"].$get({ query: {} }), { watch: ["price_series"] });
  const heldCount = issues.data?.length ?? 0;
  return (
    heldCount > 0 && (
      <p className="notice">
        The price check has held {formatCount(heldCount, "record")}. <Link href="/prices">Review the prices</Link>
      </p>
    )
  );
}
