// The request for one page of a list.

export interface ListRequest {
  limit: number;
  offset?: number;
  /** Only the items that have all of these words. */
  search?: string | undefined;
}
