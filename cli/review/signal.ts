// Builds the Temporal CLI command that approves a proposal.
import { readJson, type Client } from "../client.ts";
import { quoteShellWord } from "../output.ts";

/**
 * Returns the Temporal CLI command that approves proposal `id` with its review `code`, or undefined if `code` is null.
 */
export async function buildSignalCommand(
  client: Client,
  { id, code }: { id: string; code: string | null },
): Promise<string | undefined> {
  if (code === null) return undefined;
  const { address, namespace, program } = (await readJson(client.status.$get())).temporal;
  const commandArguments = [
    program ?? "temporal",
    "workflow",
    "signal",
    "--address",
    address,
    "--namespace",
    namespace,
  ];
  const signalArguments = ["--workflow-id", `review/${id}`, "--name", "approve", "--input", JSON.stringify({ code })];
  return `To approve it by a Temporal signal instead:\n${[...commandArguments, ...signalArguments].map(quoteShellWord).join(" ")}`;
}
