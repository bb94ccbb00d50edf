"""Predicting missing links, and judging the predictions."""
