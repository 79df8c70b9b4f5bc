// Parses the XML of a Form 4, in which an insider reports trades.
import { sum } from "simple-statistics";
import { z } from "zod";
import { toSingleLine } from "../../domain/core/text.ts";
import { isTicker, normalizeTicker } from "../../domain/market/ticker.ts";
import type { InsiderTransaction, OwnershipReport } from "../../domain/research/insider-trades.ts";
import { findElements, getText, parseMarkup, readText, type MarkupElement, type MarkupNode } from "./markup.ts";

const MAX_XML_CHARS = 2_000_000;
const TRADING_PLAN = /(?<!\bnot\b[^.]{0,60})10b5-?1/i;
const PLACEMENT =
  /private placement|privately negotiated|(public|direct|rights|underwritten) offering|(purchase|subscription) agreement/i;

/** An XML date may end in a time zone offset. */
const dateSchema = z
  .string()
  .transform((text) => text.slice(0, 10))
  .pipe(z.iso.date());
const amountSchema = z
  .string()
  .regex(/^\+?(\d+\.?\d*|\.\d+)$/)
  .transform(Number);
const cikSchema = z
  .string()
  .regex(/^\d{1,10}$/)
  .transform(Number);

const readFlag = (parent: MarkupNode, name: string): boolean => /^(1|true)$/i.test(readText(parent, name));
const readSecurity = (line: MarkupElement): string => toSingleLine(readText(line, "securityTitle", "value"), 60);

function readAmount(line: MarkupElement, name: string): number | null {
  const text = readText(line, name, "value");
  return text === "" ? null : amountSchema.parse(text);
}

function readOwner(owner: MarkupElement): OwnershipReport["owners"][number] {
  const roles = [
    readFlag(owner, "isOfficer") && (readText(owner, "officerTitle") || "officer"),
    readFlag(owner, "isDirector") && "director",
    readFlag(owner, "isTenPercentOwner") && "10% owner",
  ];
  return {
    cik: cikSchema.parse(readText(owner, "rptOwnerCik")),
    name: toSingleLine(readText(owner, "rptOwnerName"), 40),
    role: toSingleLine(roles.filter(Boolean).join(", ") || "insider", 50),
  };
}

function readTransactions(document: MarkupNode): InsiderTransaction[] {
  const footnotes = new Map(findElements(document, "footnote").map((note) => [note.attribs["id"], getText(note)]));
  const joinFootnotes = (references: MarkupElement[]): string =>
    references.map(({ attribs }) => footnotes.get(attribs["id"]) ?? "").join(" ");
  // The checkbox exists since 2023. Earlier forms mention the plan in a footnote.
  const planFlag = readText(document, "aff10b5One") === "" ? undefined : readFlag(document, "aff10b5One");
  return findElements(document, "nonDerivativeTransaction").flatMap((line) => {
    const shares = readAmount(line, "transactionShares");
    if (!shares) return [];
    const price = readAmount(line, "transactionPricePerShare") || null;
    const priceNote = joinFootnotes(findElements(line, "transactionPricePerShare", "footnoteId"));
    // The footnotes of the holding describe earlier acquisitions.
    const notes = joinFootnotes(
      ["securityTitle", "transactionDate", "transactionCoding", "transactionAmounts"].flatMap((name) =>
        findElements(line, name, "footnoteId"),
      ),
    );
    return {
      date: dateSchema.parse(readText(line, "transactionDate", "value")),
      code: toSingleLine(readText(line, "transactionCode"), 2),
      security: readSecurity(line),
      shares,
      isAcquisition: readText(line, "transactionAcquiredDisposedCode", "value") === "A",
      price,
      priceNote: price === null && priceNote ? toSingleLine(priceNote, 140) : null,
      isPlanned: planFlag ?? TRADING_PLAN.test(notes),
      isPlacement: PLACEMENT.test(notes),
    };
  });
}

/** Each transaction states the running balance of its account, so only an account's last transaction counts. */
function readHoldings(document: MarkupNode): OwnershipReport["holdings"] {
  const buildAccountKey = (line: MarkupElement): string =>
    JSON.stringify([readSecurity(line), readText(line, "ownershipNature")]);
  const lastTransactions = new Map(
    findElements(document, "nonDerivativeTransaction").map((line) => [buildAccountKey(line), line]),
  );
  const accounts = [...lastTransactions.values(), ...findElements(document, "nonDerivativeHolding")];
  return [...Map.groupBy(accounts, readSecurity)].flatMap(([security, lines]) => {
    const balances = lines.map((line) => readAmount(line, "sharesOwnedFollowingTransaction"));
    return balances.every((balance) => balance !== null) ? [{ security, shares: sum(balances) }] : [];
  });
}

/** `text` is the XML document, or a complete submission file that contains it. */
export function parseForm4(text: string): OwnershipReport {
  const start = text.indexOf("<ownershipDocument");
  const end = text.indexOf("</ownershipDocument>", start);
  if (start < 0 || end < 0) throw new Error("the response is not the XML of a Form 4");
  if (end - start > MAX_XML_CHARS) throw new Error(`the Form 4 is over the limit of ${MAX_XML_CHARS} characters`);
  const document = parseMarkup(text.slice(start, end), "xml");
  const ticker = normalizeTicker(readText(document, "issuerTradingSymbol").split(/[,;]/)[0] ?? "");
  return {
    issuerCik: cikSchema.parse(readText(document, "issuerCik")),
    issuerName: toSingleLine(readText(document, "issuerName"), 40),
    ticker: isTicker(ticker) && !/^(NONE|N-A)$/.test(ticker) ? ticker : null,
    owners: findElements(document, "reportingOwner").map(readOwner),
    isAmendment: readText(document, "documentType") === "4/A",
    originalFiledOn: dateSchema.safeParse(readText(document, "dateOfOriginalSubmission")).data ?? null,
    transactions: readTransactions(document),
    holdings: readHoldings(document),
  };
}
