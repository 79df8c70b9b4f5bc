// Links the proposal ids in a server's message to their review pages.
import type { ReactNode } from "react";
import { Link } from "wouter";

export function TextWithProposalLinks({ text }: { text: string }): ReactNode {
  // `split` puts each captured id at an odd index.
  return text.split(/\b(k-[0-9a-f]{12})\b/).map((part, index) =>
    index % 2 === 0 ? (
      part
    ) : (
      <Link key={index} href={`/review/${part}`}>
        {part}
      </Link>
    ),
  );
}
