"""Files: their locations, the table of formats, compression, and safe writes."""
