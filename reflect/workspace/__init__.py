"""The open knowledge bases, and the transaction through which every write goes."""
