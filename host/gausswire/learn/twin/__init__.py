"""The on-line twin independent SVM. docs/teaching.md gives its objective and our choices."""
