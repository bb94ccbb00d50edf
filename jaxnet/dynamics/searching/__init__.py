"""Informed search."""
