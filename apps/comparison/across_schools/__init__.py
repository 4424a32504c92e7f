"""Schools' models side by side, tested on each other and pooled."""
