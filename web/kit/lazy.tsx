// Loads a component's script when it is first rendered.
import { useEffect, useState, type ComponentType, type ReactNode } from "react";
import { Loading } from "./components.tsx";

/** Unlike React's `lazy`, this shows the component as soon as it has loaded. Suspense keeps a fallback for 300 ms. */
export function defineLazyComponent<Props extends object>(
  loadModule: () => Promise<{ default: ComponentType<Props> }>,
): ComponentType<Props & { fallback?: ReactNode }> {
  let loadedModule: { default: ComponentType<Props> } | undefined;
  return function LazyComponent({ fallback = <Loading />, ...props }) {
    const [module, setModule] = useState(loadedModule);
    const [error, setError] = useState<Error>();
    useEffect(() => {
      if (!module) loadModule().then((result) => setModule((loadedModule = result)), setError);
    }, [module]);
    if (error) throw error;
    return module ? <module.default {...(props as Props)} /> : fallback;
  };
}
