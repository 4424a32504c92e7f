"""What every layer shares: messages, Vietnamese text, the mark and the period. No Django."""
