"""Pictures, apart from the computing that they show."""
