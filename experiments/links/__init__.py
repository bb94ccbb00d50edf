"""Link prediction, after Zhang and Chen."""
