"""The routes under `/api`. Each calls one operation of the caller's `CallerView`."""
