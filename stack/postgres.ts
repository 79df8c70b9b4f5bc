// Initializes and starts the embedded Postgres.
import { execFile } from "node:child_process";
import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import getPort from "get-port";
import { MINIMAL_ENVIRONMENT, startChild, type Child } from "./children.ts";
import { ensurePrivateDirectory, loadOrCreateSecret } from "./home.ts";
import { findPostgres } from "./programs.ts";
import { findUnprivilegedUser, type OsUser } from "./unprivileged.ts";

const USER = "council";
const LOOPBACK = "127.0.0.1";

/** Initializes a temporary directory and renames it to `dataDirectory`, so that a crash leaves no partial cluster. */
async function initializeCluster(
  binDirectory: string,
  dataDirectory: string,
  password: string,
  osUser: OsUser,
): Promise<void> {
  const temporaryDirectory = `${dataDirectory}.new`;
  const passwordFile = `${dataDirectory}.password`;
  for (const path of [temporaryDirectory, passwordFile]) rmSync(path, { recursive: true, force: true });
  writeFileSync(passwordFile, password, { mode: 0o600 });
  for (const path of [ensurePrivateDirectory(temporaryDirectory), passwordFile]) osUser.takeOwnership(path);
  const authArguments = [`--username=${USER}`, `--pwfile=${passwordFile}`, "--auth=scram-sha-256"];
  const [program = "", ...args] = [
    ...osUser.prefix,
    join(binDirectory, "initdb"),
    "-D",
    temporaryDirectory,
    ...authArguments,
  ];
  await promisify(execFile)(program, [...args, "--encoding=UTF8", "--locale=C"], {
    cwd: "/",
    env: MINIMAL_ENVIRONMENT,
  });
  rmSync(passwordFile);
  renameSync(temporaryDirectory, dataDirectory);
}

export function readPostgresVersion(home: string): number | undefined {
  const path = join(home, "postgres", "PG_VERSION");
  return existsSync(path) ? Number(readFileSync(path, "utf8")) : undefined;
}

/**
 * Starts Postgres on the loopback interface, with no Unix socket, and a password that only the current user can read.
 */
export async function startPostgres(
  home: string,
  warn: (message: string) => void,
  programsDirectory?: string,
): Promise<Child & { url: string }> {
  const dataDirectory = join(home, "postgres");
  const version = readPostgresVersion(home);
  const binDirectory = programsDirectory ?? (await findPostgres(version));
  const password = loadOrCreateSecret(home, "postgres-password");
  const osUser = findUnprivilegedUser([home, binDirectory]);
  if (version === undefined) await initializeCluster(binDirectory, dataDirectory, password, osUser);

  const port = await getPort({ host: LOOPBACK });
  const lockFile = join(dataDirectory, "postmaster.pid");
  const settings = [
    `port=${port}`,
    `listen_addresses=${LOOPBACK}`,
    "unix_socket_directories=",
    "log_min_error_statement=panic",
  ];
  const child = await startChild(
    {
      name: "postgres",
      home,
      marker: dataDirectory,
      command: [
        ...osUser.prefix,
        join(binDirectory, "postgres"),
        "-D",
        dataDirectory,
        ...settings.flatMap((setting) => ["-c", setting]),
      ],
      // The lock file's owner has exited, but Postgres would refuse to start if its process id has been reused.
      beforeStart: () => rmSync(lockFile, { force: true }),
      isReady: (readLog) => Promise.resolve(readLog().includes("ready to accept connections")),
    },
    warn,
  );
  return { ...child, url: `postgres://${USER}:${password}@${LOOPBACK}:${port}/postgres` };
}
