"""What sound readings look like, and finding those that are not: glitches, dead channels and wrong units."""
