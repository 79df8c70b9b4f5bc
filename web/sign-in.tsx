// Signing in with a link or the token, and signing out.
import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { queries } from "./client.ts";
import { sendRequest } from "./http.ts";
import { ErrorMessage } from "./kit/components.tsx";

function createSession(credentials: object): Promise<Response> {
  return sendRequest("/session", { method: "POST", body: JSON.stringify(credentials) });
}

/** Redeems the one-time code in the URL fragment, if there is one, and removes it from the browser history. */
export async function redeemLink(): Promise<Error | undefined> {
  const code = new URLSearchParams(location.hash.slice(1)).get("code");
  if (code === null) return undefined;
  history.replaceState(null, "", location.pathname);
  return createSession({ code }).then(
    () => undefined,
    (error: Error) => error,
  );
}

export function SignOut(): ReactNode {
  const { mutate, error } = useMutation({
    mutationFn: () => sendRequest("/session", { method: "DELETE" }),
    onSuccess: () => location.assign("/"),
  });
  return (
    <>
      <button onClick={() => mutate()}>Sign out</button>
      <ErrorMessage error={error} />
    </>
  );
}

export function SignIn({ linkError }: { linkError: Error | undefined }): ReactNode {
  const { mutate, error, isPending } = useMutation({
    mutationFn: createSession,
    onSuccess: () => queries.resetQueries(),
  });
  return (
    <main className="sign-in">
      <form className="card stack" action={(form) => mutate({ token: form.get("token") })}>
        <title>Sign in · Trade Council</title>
        <h1>Trade Council</h1>
        <p className="muted">
          Open a sign-in link, or enter the server's token. A browser that is signed in makes a link on its System page,
          and <code>council open</code> prints one.
        </p>
        {/* The token is a secret, so this is not a `useForm` form, which stores a draft. */}
        <div className="field">
          <label htmlFor="token">Token</label>
          <input id="token" name="token" type="password" autoComplete="current-password" required />
        </div>
        <ErrorMessage error={error ?? linkError} />
        <button className="primary" disabled={isPending}>
          Sign in
        </button>
      </form>
    </main>
  );
}
