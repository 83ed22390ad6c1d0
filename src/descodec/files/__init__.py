"""File formats: detection, compression, record framing and safe writes."""
