// Starts the embedded Temporal server.
import { join } from "node:path";
import getPort from "get-port";
import { startChild, type Child } from "./children.ts";
import { ensurePrivateDirectory } from "./home.ts";
import { findTemporal } from "./programs.ts";

const LOOPBACK = "127.0.0.1";
const DEFAULT_PORTS = { server: 7233, ui: 8233 };

const TUNING_ARGUMENTS = [
  ...["journal_mode=WAL", "synchronous=NORMAL"].flatMap((pragma) => ["--sqlite-pragma", pragma]),
  ...[
    // The default of 20 puts up to 50 ms between any two steps of a workflow.
    "history.transferProcessorMaxPollRPS=1000",
    "system.enableActivityEagerExecution=true",
    'history.workflowIdReuseMinimalInterval="0s"',
    "frontend.enableServerVersionCheck=false",
  ].flatMap((value) => ["--dynamic-config-value", value]),
];

export interface EmbeddedTemporal extends Child {
  address: string;
  uiUrl: string;
  program: string;
}

/** Starts a Temporal server and its UI on the loopback interface. */
export async function startTemporal(home: string, warn: (message: string) => void): Promise<EmbeddedTemporal> {
  const program = await findTemporal();
  const databasePath = join(ensurePrivateDirectory(join(home, "temporal")), "temporal.db");

  async function startOnPorts(ports: Partial<typeof DEFAULT_PORTS>): Promise<EmbeddedTemporal> {
    const port = await getPort({ host: LOOPBACK, port: ports.server });
    const uiPort = await getPort({ host: LOOPBACK, port: ports.ui });
    const listenArguments = ["--ip", LOOPBACK, "--port", String(port), "--ui-port", String(uiPort)];
    const child = await startChild(
      {
        name: "temporal",
        home,
        marker: databasePath,
        command: [
          program,
          "server",
          "start-dev",
          ...listenArguments,
          "--db-filename",
          databasePath,
          "--log-level",
          "error",
          ...TUNING_ARGUMENTS,
        ],
        // Less frequent garbage collection saves a sixth of the CPU time. GOMEMLIMIT bounds the memory cost, but a heap
        // that nears it is collected continuously.
        env: { GOGC: "300", GOMEMLIMIT: process.env["GOMEMLIMIT"] ?? "400MiB" },
        // Check the log instead of the port, on which the server of another home directory may be listening.
        isReady: (readLog) => Promise.resolve(readLog().includes(`:${uiPort}\n`) && /Metrics:/.test(readLog())),
      },
      warn,
    );
    return { ...child, program, address: `${LOOPBACK}:${port}`, uiUrl: `http://${LOOPBACK}:${uiPort}` };
  }

  // Two servers that start concurrently can both see a default port as free, so retry on random ports.
  return startOnPorts(DEFAULT_PORTS).catch(() => startOnPorts({}));
}
