"""What an import would do, and what stands in its way."""
