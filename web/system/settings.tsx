// The System page's cards for keys, market data and sign-in links.
import { useState, type ReactNode } from "react";
import { Link } from "wouter";
import type { SettingsView } from "../../domain/setup/settings.ts";
import { useStatus } from "../client.ts";
import { api } from "../http.ts";
import { useAction } from "../kit/action.tsx";
import { Card, ErrorMessage, Notes } from "../kit/components.tsx";
import { LabeledControl } from "../kit/form.tsx";
import { PriceSourceButton } from "../market/price-source.tsx";
import { KeyForm, SecContactForm, SOURCE_LABELS } from "../setup/keys.tsx";

const LOOPBACK_HOST_PATTERN = /^(localhost|127\.[\d.]+|\[::1\])$/;

export function Keys({ keys }: SettingsView): ReactNode {
  const [provider, setProvider] = useState("");
  const selected = keys.find((status) => status.provider === provider);
  const keysWithSource = keys.flatMap(({ source, ...status }) => (source ? { ...status, source } : []));
  return (
    <Card title="Keys" aside={<Link href="/setup">Guided set-up</Link>}>
      {keysWithSource.length === 0 ? (
        <p className="muted">No key is set.</p>
      ) : (
        <ul className="list">
          {keysWithSource.map(({ label, source, problem }) => (
            <li key={label}>
              <span>
                {label}
                <small>{problem ?? `From ${SOURCE_LABELS[source]}`}</small>
              </span>
            </li>
          ))}
        </ul>
      )}
      <LabeledControl label="Add, replace or remove a key">
        {(control) => (
          <select {...control} value={provider} onChange={({ target }) => setProvider(target.value)}>
            <option value="">Choose a provider</option>
            {keys.map((status) => (
              <option key={status.provider} value={status.provider}>
                {status.label}
                {status.provider === "finnhub" && " (news for backtests)"}
              </option>
            ))}
          </select>
        )}
      </LabeledControl>
      {selected && <KeyForm key={provider} status={selected} />}
    </Card>
  );
}

export function MarketData({ secUserAgent }: SettingsView): ReactNode {
  const market = useStatus().data?.market;
  if (!market) return null;
  const isLive = market.source !== "files";
  return (
    <Card title="Market data">
      {isLive ? (
        <p>Prices are live, from Yahoo.</p>
      ) : (
        <p>
          Prices are <Link href="/prices">imported</Link>. Nothing is downloaded, not even from the SEC.
        </p>
      )}
      <PriceSourceButton isLive={isLive} />
      <SecContactForm {...secUserAgent} />
    </Card>
  );
}

export function SignInLink(): ReactNode {
  const action = useAction({ send: () => api["sign-in-links"].$post() });
  const link = action.data && (action.data.publicUrl ?? location.origin) + action.data.path;
  return (
    <Card title="Another device">
      <p className="muted">A link signs one browser in, once, within 15 minutes.</p>
      {link && (
        <LabeledControl label="Sign-in link">
          {(control) => <input {...control} readOnly value={link} onFocus={({ target }) => target.select()} />}
        </LabeledControl>
      )}
      <Notes
        notes={[
          link &&
            LOOPBACK_HOST_PATTERN.test(new URL(link).hostname) &&
            "This address works only on this computer. For another device, the server needs COUNCIL_HOST and COUNCIL_PUBLIC_URL.",
        ]}
      />
      <ErrorMessage error={action.error} />
      <div className="row end">
        <button aria-disabled={action.isPending} onClick={() => action.run()}>
          Make a sign-in link
        </button>
      </div>
    </Card>
  );
}
