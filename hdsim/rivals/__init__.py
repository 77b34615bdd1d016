"""The papers' CNN rivals."""
