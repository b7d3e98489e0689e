"""The Bayes factor for two ordered, bounded slopes."""
