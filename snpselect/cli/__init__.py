"""Click glue, the standard streams and the error boundary."""
