// The constants that the dashboard and its server share.

/** The interval at which an idle event stream shows that it is still connected. */
export const HEARTBEAT_MS = 15_000;

/** The dashboard sends this header with every request. A cross-origin page cannot set it. */
export const PAGE_HEADER = "x-council-page";
