"""From documents to score messages and explanations. Pure: values in, values out."""
