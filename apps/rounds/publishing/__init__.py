"""From seats to published classes, and changes after that."""
